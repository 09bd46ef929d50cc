#include "targets/hadoop/remote_access.h"

#include <string.h>
#include <sys/stat.h>

static splitplan_status fs(const sp_remote *remote, const char *const *arguments,
                           const char **output, splitplan_error *error)
{
    return sp_hadoop_fs(remote->hadoop, remote->config, remote->arena, arguments, SP_STOP_AT_ONCE,
                        output, error);
}

/* -getfacl prints comments, and then an entry a line, which may have a comment of its own. */
static splitplan_status copy_acl(const sp_remote *remote, const char *path, splitplan_error *error)
{
    const char *line = "";
    SP_TRY(fs(remote, SP_ARGUMENTS("-getfacl", "--", remote->target), &line, error));
    sp_buffer entries = {0};
    while (*line) {
        const size_t size = strcspn(line, "\t\r\n");
        if (*line != '#' && memchr(line, ':', size))
            sp_buffer_printf(&entries, "%s%.*s", entries.size > 0 ? "," : "", (int)size, line);
        line += strcspn(line, "\n");
        line += *line == '\n';
    }
    return fs(remote,
              SP_ARGUMENTS("-setfacl", "--set", sp_arena_take(remote->arena, &entries), path), NULL,
              error);
}

/* Only a member may give a directory to a group, and another group must gain nothing by it. */
static splitplan_status copy_group(const sp_remote *remote, const char *path, unsigned *mode,
                                   splitplan_error *error)
{
    const char *group = remote->access.group;
    if (strcmp(group, remote->usual_access.group) == 0)
        return SPLITPLAN_OK;
    const splitplan_status status =
        fs(remote, SP_ARGUMENTS("-chgrp", "--", group, path), NULL, error);
    if (status != SPLITPLAN_ERROR_OUTPUT)
        return status;
    sp_log_warning(&remote->config->hooks,
                   "the parts for \"%s\" cannot be given to its group %s: %s", remote->target,
                   group, error->message);
    *mode &= ~(unsigned)S_IRWXG | (*mode & S_IRWXO) << 3;
    return SPLITPLAN_OK;
}

splitplan_status sp_remote_make_like_target(const sp_remote *remote, const char *path,
                                            splitplan_error *error)
{
    const sp_hadoop_access *wanted = &remote->access;
    const sp_hadoop_access *usual = &remote->usual_access;
    if (wanted->mode == usual->mode && strcmp(wanted->group, usual->group) == 0 &&
        !wanted->has_acl && !usual->has_acl)
        return SPLITPLAN_OK;

    unsigned mode = wanted->mode | S_IRWXU;
    SP_TRY(fs(remote, SP_ARGUMENTS("-mkdir", "--", path), NULL, error));
    SP_TRY(copy_group(remote, path, &mode, error));
    /* To set an ACL with no default entries would leave those that came from the parent. */
    if (usual->has_acl)
        SP_TRY(fs(remote, SP_ARGUMENTS("-setfacl", "-b", path), NULL, error));
    if (wanted->has_acl)
        SP_TRY(copy_acl(remote, path, error));
    return fs(remote,
              SP_ARGUMENTS("-chmod", "--", sp_arena_printf(remote->arena, "%o", mode), path), NULL,
              error);
}
