#include "targets/merge.h"

#include "targets/records.h"
#include "targets/state.h"

#include <errno.h>
#include <sys/stat.h>

/* Before the part is written, so that it takes the target's group and default ACL. */
static bool inherit_access(const sp_staging *staging)
{
    const int old = sp_file_open_directory(AT_FDCWD, staging->target->path);
    if (old < 0)
        return errno == ENOENT;
    const int fresh = sp_file_open_directory(staging->directory, SP_STAGED_NEW);
    if (fresh >= 0)
        sp_file_inherit_access(fresh, old);
    return sp_file_close(old, fresh >= 0 && sp_file_close(fresh, true));
}

static splitplan_status merge_staged(const sp_config *config, sp_arena *arena,
                                     const sp_staging *staging, const char *key,
                                     splitplan_report **report, splitplan_error *error)
{
    const sp_directory *target = staging->target;
    sp_listing listing;
    SP_TRY(sp_publish_recover(staging, error));
    SP_TRY(sp_directory_check(target, config, arena, &listing, error));
    SP_TRY(sp_staging_clear(staging, error));
    if (!sp_file_remove(staging->directory, SP_STAGED_NEW))
        return sp_file_fail(error, "clear \"%s\"", target->staging);

    sp_config staged = *config;
    staged.target.directory =
        sp_arena_printf(arena, "%s/" SP_STAGED_PARTS "/newer", target->staging);
    const char *merged = sp_arena_printf(arena, "%s/" SP_STAGED_NEW, target->staging);
    SP_TRY(sp_arena_check(arena, error));
    SP_TRY(splitplan_run(&staged, NULL, NULL, report, error));
    const sp_merge merge = {
        config, splitplan_report_get_info(*report), key, target->path, staged.target.directory,
        merged};
    if ((listing.count > 0 ? mkdir(merged, 0777) : rename(staged.target.directory, merged)) != 0 ||
        !inherit_access(staging))
        return sp_file_fail(error, "stage \"%s\"", target->shown);
    if (listing.count > 0)
        SP_TRY(sp_records_merge(&merge, arena, error));
    if (sp_staging_swap_in(staging->directory, target, sp_file_exists(AT_FDCWD, target->path)) &&
        sp_file_sync(AT_FDCWD, target->parent))
        return SPLITPLAN_OK;
    return sp_file_fail(error, "move the merged part to \"%s\"", target->shown);
}

splitplan_status sp_merge_locally(const sp_config *config, sp_arena *arena, const char *key,
                                  splitplan_report **report, splitplan_error *error)
{
    sp_directory target;
    SP_TRY(sp_directory_resolve(config->target.directory, arena, &target, error));
    if (target.fixed_role)
        return sp_fail(error, SPLITPLAN_ERROR_USAGE, "cannot merge into \"%s\": it is %s",
                       target.shown, target.fixed_role);
    sp_staging staging = {0};
    SP_TRY(sp_staging_lock(&target, SP_STORE_RUN, &staging, error));
    const splitplan_status status = merge_staged(config, arena, &staging, key, report, error);
    splitplan_error ignored;
    sp_staging_unlock(&staging, sp_publish_recover(&staging, &ignored) == SPLITPLAN_OK);
    return status;
}

splitplan_status sp_merge_spool(sp_remote *remote, const char *key, const splitplan_report *report,
                                splitplan_error *error)
{
    const sp_merge merge = {remote->config,
                            splitplan_report_get_info(report),
                            key,
                            sp_arena_printf(remote->arena, "%s/older", remote->scratch),
                            remote->spool,
                            sp_arena_printf(remote->arena, "%s/merged", remote->scratch)};
    SP_TRY(sp_arena_check(remote->arena, error));
    if (!sp_file_remove(AT_FDCWD, merge.older) || !sp_file_remove(AT_FDCWD, merge.merged) ||
        mkdir(merge.merged, 0777) != 0)
        return sp_file_fail(error, "clear \"%s\"", remote->scratch);
    SP_TRY(sp_remote_download(remote, merge.older, error));
    remote->spool = merge.merged;
    return sp_records_merge(&merge, remote->arena, error);
}
