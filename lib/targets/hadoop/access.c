#include "targets/hadoop/access.h"

#include <string.h>
#include <sys/stat.h>

static splitplan_status fs(const sp_storage *target, const char *const *arguments,
                           splitplan_error *error)
{
    return sp_hadoop_fs(target, arguments, SP_STOP_AT_ONCE, NULL, error);
}

/* -getfacl prints comments, and then an entry a line, which may have a comment of its own. */
static splitplan_status copy_acl(const sp_storage *target, const char *path, splitplan_error *error)
{
    const char *line = "";
    SP_TRY(sp_hadoop_fs(target, SP_ARGUMENTS("-getfacl", "--", target->path), SP_STOP_AT_ONCE,
                        &line, error));
    sp_buffer entries = {0};
    while (*line) {
        const size_t size = strcspn(line, "\t\r\n");
        if (*line != '#' && memchr(line, ':', size))
            sp_buffer_printf(&entries, "%s%.*s", entries.size > 0 ? "," : "", (int)size, line);
        line += strcspn(line, "\n");
        line += *line == '\n';
    }
    return fs(target,
              SP_ARGUMENTS("-setfacl", "--set", sp_arena_take(target->arena, &entries), path),
              error);
}

/* Only a member may give a directory to a group, and another group must gain nothing by it. */
static splitplan_status copy_group(const sp_storage *target, const char *path, const char *group,
                                   unsigned *mode, splitplan_error *error)
{
    const splitplan_status status = fs(target, SP_ARGUMENTS("-chgrp", "--", group, path), error);
    if (status != SPLITPLAN_ERROR_OUTPUT)
        return status;
    sp_log_warning(&target->config->hooks,
                   "the parts for \"%s\" cannot be given to its group %s: %s", target->path, group,
                   error->message);
    *mode &= ~(unsigned)S_IRWXG | (*mode & S_IRWXO) << 3;
    return SPLITPLAN_OK;
}

splitplan_status sp_hadoop_make_like_target(const sp_storage *target, const char *path,
                                            const sp_hadoop_access *wanted,
                                            const sp_hadoop_access *usual, splitplan_error *error)
{
    if (wanted->mode == usual->mode && strcmp(wanted->group, usual->group) == 0 &&
        !wanted->has_acl && !usual->has_acl)
        return SPLITPLAN_OK;

    unsigned mode = wanted->mode | S_IRWXU;
    SP_TRY(fs(target, SP_ARGUMENTS("-mkdir", "--", path), error));
    if (strcmp(wanted->group, usual->group) != 0)
        SP_TRY(copy_group(target, path, wanted->group, &mode, error));
    /* To set an ACL with no default entries would leave those that came from the parent. */
    if (usual->has_acl)
        SP_TRY(fs(target, SP_ARGUMENTS("-setfacl", "-b", path), error));
    if (wanted->has_acl)
        SP_TRY(copy_acl(target, path, error));
    return fs(target,
              SP_ARGUMENTS("-chmod", "--", sp_arena_printf(target->arena, "%o", mode), path),
              error);
}
