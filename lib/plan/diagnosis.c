/* Saying in plain words why splits are uneven, and what to do about it. */
#include "base/utf8.h"
#include "plan/plan.h"

enum {
    LONGEST_SHOWN_VALUE = 48
};

/* Rows that are at most this share of all are "a few". */
static const double stray_share = 0.01;

/* A range with at most this part of a fair share of the rows is "empty". */
static const double empty_part = 0.02;

typedef struct diagnosis {
    splitplan_plan *plan;
    const splitplan_plan_info *info;
    const sp_key_facts *facts;
    double rows;
    bool flag_is_explained;
} diagnosis;

static void add_value(sp_buffer *text, const splitplan_value *value)
{
    const size_t most =
        value->type == SPLITPLAN_TYPE_BINARY ? LONGEST_SHOWN_VALUE / 2 : LONGEST_SHOWN_VALUE;
    const size_t size = value->size < most ? value->size : most;
    const char *quote = value->data && value->type == SPLITPLAN_TYPE_TEXT ? "'" : "";
    sp_buffer_add(text, quote);
    if (!value->data) {
        sp_buffer_add(text, "NULL");
    } else if (value->type == SPLITPLAN_TYPE_BINARY) {
        sp_buffer_add(text, "\\x");
        sp_buffer_add_hex(text, value->data, size);
    } else {
        size_t end = size;
        while (end < value->size && end < size + 3 && sp_utf8_is_continuation(value->data[end]))
            end++;
        sp_buffer_add_readable(text, value->data, end);
    }
    sp_buffer_printf(text, "%s%s", size < value->size ? "..." : "", quote);
}

static const char *shown(const diagnosis *d, const splitplan_value *values, size_t count)
{
    sp_buffer text = {0};
    for (size_t i = 0; i < count; i++) {
        sp_buffer_add(&text, i > 0 ? ", " : count > 1 ? "(" : "");
        add_value(&text, &values[i]);
    }
    sp_buffer_add(&text, count > 1 ? ")" : "");
    return sp_arena_take(&d->plan->arena, &text);
}

static const char *percent(const diagnosis *d, double share)
{
    if (share >= 0.995)
        return "nearly all";
    return sp_arena_printf(&d->plan->arena, share < 0.01 ? "%.2f%%" : "%.0f%%", 100 * share);
}

static bool breaks_ties(const splitplan_plan *plan)
{
    for (size_t i = 0; i < plan->key.count; i++)
        if (plan->key.parts[i].is_tie_breaker)
            return true;
    return plan->info.strategy == SPLITPLAN_STRATEGY_PHYSICAL ||
           plan->info.strategy == SPLITPLAN_STRATEGY_STREAM;
}

/* A group of rows with one key. Returns its size in fair shares, or 0 if it does no harm. */
static double report_group(diagnosis *d, const char *code, const char *subject, double share)
{
    const splitplan_plan_info *info = d->info;
    const double shares = share * (double)info->requested_splits;
    const bool divided = breaks_ties(d->plan);
    const bool harms = info->flagged && !divided && shares > info->ratio / 3;
    if (share * d->rows < 1.5 || !(harms || shares > (divided ? 1 : SPLITPLAN_SKEW_THRESHOLD)))
        return 0;

    const char *remedy = "";
    if (harms && info->strategy == SPLITPLAN_STRATEGY_UNIFORM)
        remedy = "Use --strategy quantile, which divides such rows where it can.";
    else if (harms)
        remedy = "Add a column that tells these rows apart to --split-by, or choose another key.";
    const char *message = sp_arena_printf(
        &d->plan->arena, "%s %s of the rows, enough for %.1f splits. %s", subject,
        share < 1 ? percent(d, share) : "all", shares,
        divided ? "This plan divides them among splits." : "Nothing in the key divides them.");
    sp_plan_warn(d->plan, code, message, remedy);
    d->flag_is_explained = d->flag_is_explained || harms;
    return shares;
}

/* The rows of one equal width, leaving out the NULLs. */
static double keyed_rows(const diagnosis *d, const splitplan_split *splits, size_t count, size_t i)
{
    const size_t null_split = d->plan->key.parts[0].nulls_last ? count - 1 : 0;
    return (double)sp_split_rows(&splits[i]) -
           (i == null_split ? d->facts->null_share * d->rows : 0);
}

typedef struct emptiness {
    size_t leading; /* ranges at each end that hold only a few rows between them */
    size_t trailing;
    size_t empty;
    double largest;
} emptiness;

static emptiness find_emptiness(const diagnosis *d, const splitplan_split *splits, size_t count)
{
    emptiness found = {0};
    const double few = stray_share * d->rows * (1 - d->facts->null_share);
    double before = 0;
    double after = 0;
    for (size_t i = 0; i < count; i++) {
        const double rows = keyed_rows(d, splits, count, i);
        found.largest = rows > found.largest ? rows : found.largest;
        before += rows;
        after += keyed_rows(d, splits, count, count - 1 - i);
        found.leading += before <= few;
        found.trailing += after <= few;
        found.empty += rows <= empty_part * d->rows / (double)count;
    }
    return found;
}

static const char *describe_strays(const diagnosis *d, bool low, bool high)
{
    const sp_key_facts *facts = d->facts;
    low = low && facts->min.data;
    high = high && facts->max.data;
    sp_buffer text = {0};
    sp_buffer_add(&text, "A few stray keys");
    if (low || high)
        sp_buffer_printf(&text, ", such as %s%s%s,", low ? shown(d, &facts->min, 1) : "",
                         low && high ? " and " : "", high ? shown(d, &facts->max, 1) : "");
    sp_buffer_add(&text, " lie far from the rest");
    if (facts->low.data && facts->high.data)
        sp_buffer_printf(&text, ", which run from about %s to %s", shown(d, &facts->low, 1),
                         shown(d, &facts->high, 1));
    return sp_arena_take(&d->plan->arena, &text);
}

/* `group_shares` is the size of the largest group of equal keys, which has been reported. */
static void report_equal_widths(diagnosis *d, double group_shares)
{
    const splitplan_plan_info *info = d->info;
    const bool is_this_plan = info->strategy == SPLITPLAN_STRATEGY_UNIFORM;
    const splitplan_split *splits = is_this_plan ? info->splits : info->uniform_splits;
    const size_t count = is_this_plan ? info->split_count : info->uniform_split_count;
    if (info->uniform_ratio <= SPLITPLAN_SKEW_THRESHOLD || count == 0 ||
        group_shares > 0.8 * info->uniform_ratio || d->rows < (double)info->requested_splits)
        return;

    const emptiness found = find_emptiness(d, splits, count);
    const double keyed_mean = d->rows * (1 - d->facts->null_share) / (double)info->requested_splits;
    if (group_shares > 0 && found.largest <= SPLITPLAN_SKEW_THRESHOLD * keyed_mean)
        return;
    const char *code = "uneven_keys";
    const char *cause = "The keys are much denser in some stretches than in others";
    if (3 * (found.leading + found.trailing) >= count) {
        code = "stray_keys";
        cause = describe_strays(d, found.leading > 0, found.trailing > 0);
    } else if (3 * found.empty >= count) {
        code = "key_gaps";
        cause = sp_arena_printf(
            &d->plan->arena, "The keys have wide gaps, which leave %zu of %zu ranges next to empty",
            found.empty, count);
    } else if (3 * count < 2 * info->requested_splits) {
        cause = "The keys span too few steps for so many splits";
    }
    const char *message =
        sp_arena_printf(&d->plan->arena, "%s. Equal widths %s %s of the rows into one split.",
                        cause, is_this_plan ? "put" : "would put",
                        percent(d, info->uniform_ratio / (double)info->requested_splits));
    const char *remedy =
        info->flagged ? "" : "None needed for this plan. Avoid --strategy uniform on this key.";
    sp_plan_warn(d->plan, code, message,
                 is_this_plan ? "Use --strategy quantile, which cuts where the rows are." : remedy);
    d->flag_is_explained = d->flag_is_explained || is_this_plan;
}

static void report_few_splits(diagnosis *d)
{
    const splitplan_plan_info *info = d->info;
    sp_arena *arena = &d->plan->arena;
    const bool few_rows =
        info->flagged && d->rows > 0 && d->rows < 2 * (double)info->requested_splits;
    if (few_rows)
        sp_plan_warn(d->plan, "few_splits",
                     sp_arena_printf(arena, "There are too few rows (%.0f) for %zu even splits.",
                                     d->rows, info->requested_splits),
                     "Ask for fewer splits with -m.");
    else if (info->split_count < info->requested_splits && !d->flag_is_explained && d->rows != 0)
        sp_plan_warn(d->plan, "few_splits",
                     sp_arena_printf(arena, "The key gives only %zu of the %zu splits asked for.",
                                     info->split_count, info->requested_splits),
                     "Ask for fewer splits with -m, or choose a key with more values.");
    else
        return;
    d->flag_is_explained = true;
}

static void report_the_rest(const diagnosis *d)
{
    const splitplan_plan_info *info = d->info;
    sp_arena *arena = &d->plan->arena;
    if (info->flagged && !d->flag_is_explained)
        sp_plan_warn(
            d->plan, "skew",
            sp_arena_printf(arena, "The largest split is %.1f times the mean.", info->ratio),
            info->balances_bytes ? "A few very large rows cannot be divided: lower -m."
                                 : "Use --strategy rownum, which counts every row.");
    if (!info->flagged && !info->balances_bytes && info->byte_ratio > SPLITPLAN_SKEW_THRESHOLD)
        sp_plan_warn(d->plan, "byte_skew",
                     sp_arena_printf(arena,
                                     "The rows are even but their sizes are not: the largest split "
                                     "has %.1f times the mean in bytes.",
                                     info->byte_ratio),
                     "Use --balance bytes.");
}

void sp_plan_diagnose(splitplan_plan *plan, const sp_key_facts *facts)
{
    diagnosis d = {.plan = plan, .info = &plan->info, .facts = facts};
    for (size_t i = 0; i < plan->info.split_count; i++)
        d.rows += (double)sp_split_rows(&plan->splits[i]);

    const char *hot = sp_arena_printf(&plan->arena, "The value %s holds",
                                      shown(&d, facts->hot.values, facts->hot.count));
    const double hot_shares =
        facts->hot.count > 0 ? report_group(&d, "hot_key", hot, facts->hot_share) : 0;
    const double null_shares =
        report_group(&d, "null_keys", "The key is NULL in", facts->null_share);
    report_equal_widths(&d, hot_shares > null_shares ? hot_shares : null_shares);
    report_few_splits(&d);
    report_the_rest(&d);
}
