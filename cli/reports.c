/* What people are shown: a plan, with its facts, splits and verdict, and the summary of a run. */
#include "terminal.h"

#include <math.h>
#include <stdarg.h>
#include <string.h>

enum {
    INDENT = 13,
    LONGEST_FIELD = 2000
};

static const char *describe_consistency(splitplan_consistency consistency)
{
    switch (consistency) {
    case SPLITPLAN_CONSISTENCY_SNAPSHOT:
        return "one snapshot, so all rows are from one point in time";
    case SPLITPLAN_CONSISTENCY_TRANSACTION:
        return "one transaction, so all rows are from one point in time";
    case SPLITPLAN_CONSISTENCY_KEY_RANGES:
        return "no common snapshot, but each unchanged row arrives once";
    case SPLITPLAN_CONSISTENCY_WAIVED:
        return "no common snapshot, as asked for";
    case SPLITPLAN_CONSISTENCY_STATEMENT:
        return "one query, which is only as consistent as the server makes it";
    default:
        return "consistency unknown";
    }
}

static const char *describe_access(splitplan_access access)
{
    switch (access) {
    case SPLITPLAN_ACCESS_INDEX_RANGE:
        return "each split is an index range";
    case SPLITPLAN_ACCESS_STORAGE_RANGE:
        return "each split is a storage range";
    case SPLITPLAN_ACCESS_ROUTED:
        return "storage ranges, with each row labelled by split";
    default:
        return "full scan";
    }
}

CLI_PRINTF(3)
static void print_field(cli_style style, const char *name, const char *format, ...)
{
    char text[LONGEST_FIELD];
    va_list arguments;
    va_start(arguments, format);
    if (vsnprintf(text, sizeof text, format, arguments) >= (int)sizeof text) {
        size_t end = sizeof text - sizeof "...";
        while (end > 0 && ((unsigned char)text[end] & 0xc0) == 0x80)
            end--;
        memcpy(text + end, "...", sizeof "...");
    }
    va_end(arguments);
    cli_print_styled(stdout, style, name);
    printf("%*s", INDENT - (int)strlen(name), "");
    cli_print_wrapped(stdout, text, INDENT, cli_columns(stdout));
}

static void print_facts(const splitplan_plan_info *plan)
{
    print_field(CLI_BOLD, "Source", "%s", plan->source);
    if (*plan->key)
        print_field(CLI_BOLD, "Key", "%s", plan->key);
    print_field(CLI_BOLD, "Strategy", "%s%s%s", splitplan_strategy_name(plan->strategy),
                *plan->method ? ": " : "", plan->method);
    if (plan->access != SPLITPLAN_ACCESS_UNKNOWN)
        print_field(CLI_BOLD, "Access", "%s; the source is read %s", describe_access(plan->access),
                    plan->passes == 1 ? "once" : cli_counted(plan->passes, "time").text);
    if (plan->consistency != SPLITPLAN_CONSISTENCY_UNKNOWN)
        print_field(CLI_BOLD, "Consistency", "%s", describe_consistency(plan->consistency));
    if (*plan->consistency_note)
        print_field(CLI_PLAIN, "", "%s", plan->consistency_note);
}

/* The ratio at the top of the estimates' intervals, as a plan looks even on its own sample. */
static double highest_likely_ratio(const splitplan_plan_info *plan)
{
    double total = 0;
    double highest = 0;
    for (size_t i = 0; i < plan->split_count; i++) {
        if (plan->splits[i].rows >= 0 || plan->balances_bytes)
            return 0;
        total += (double)plan->splits[i].estimated_rows;
        highest = fmax(highest, (double)plan->splits[i].estimated_high);
    }
    return total > 0 ? highest * (double)plan->requested_splits / total : 0;
}

static void print_verdict(const splitplan_plan_info *plan)
{
    const splitplan_split *first = &plan->splits[0];
    if (plan->ratio <= 0 || (first->rows < 0 && first->estimated_rows < 0)) {
        print_field(CLI_YELLOW, "Verdict", "Unknown: the rows of each split are not known.");
        return;
    }
    if (plan->split_count == 1 &&
        (first->rows == 0 || (first->rows < 0 && first->estimated_high == 0))) {
        print_field(CLI_YELLOW, "Verdict", "Empty: the source has no rows.");
        return;
    }
    char doubt[112] = "";
    const double highest = highest_likely_ratio(plan);
    if (!plan->flagged && highest >= plan->ratio + 0.005)
        snprintf(doubt, sizeof doubt, " (%s at the top of its interval)", cli_ratio(highest).text);
    char widths[128] = "";
    if (plan->uniform_ratio > SPLITPLAN_SKEW_THRESHOLD &&
        plan->strategy != SPLITPLAN_STRATEGY_UNIFORM)
        snprintf(widths, sizeof widths, " Equal widths would give %s.",
                 cli_ratio(plan->uniform_ratio).text);
    const bool is_fair = !plan->flagged && plan->ratio > 1.15;
    const char *word = is_fair ? "Fairly even" : "Even";
    print_field(plan->flagged ? CLI_RED : CLI_GREEN, "Verdict",
                "%s: the largest split is %s times the mean%s.%s", plan->flagged ? "Skewed" : word,
                cli_ratio(plan->ratio).text, plan->balances_bytes ? " in bytes" : doubt, widths);
}

static void print_warnings(const splitplan_plan_info *plan)
{
    static const char causes[] =
        "hot_key null_keys stray_keys key_gaps uneven_keys few_splits skew";
    for (size_t i = 0; i < plan->warning_count; i++) {
        const splitplan_warning *warning = &plan->warnings[i];
        /* The view has a field for consistency, and shows no predicates. */
        if (cli_is_listed(SPLITPLAN_WARNING_NO_SNAPSHOT " storage_addresses", warning->code))
            continue;
        const bool is_skewed = plan->flagged || plan->uniform_ratio > SPLITPLAN_SKEW_THRESHOLD;
        print_field(CLI_YELLOW,
                    is_skewed && cli_is_listed(causes, warning->code) ? "Cause" : "Note", "%s",
                    warning->message);
        if (*warning->remedy)
            print_field(CLI_BOLD, "Remedy", "%s", warning->remedy);
    }
}

splitplan_status cli_print_plan(const splitplan_plan_info *plan, splitplan_error *error)
{
    cli_clear_progress();
    print_facts(plan);
    CLI_TRY(cli_print_split_tables(plan, error));
    putchar('\n');
    print_verdict(plan);
    print_warnings(plan);
    return SPLITPLAN_OK;
}

static void print_balance(FILE *out, const splitplan_report_info *report,
                          const splitplan_plan_info *plan)
{
    uint64_t largest = 0;
    for (size_t i = 0; i < plan->split_count; i++)
        largest = report->split_rows[i] > largest ? report->split_rows[i] : largest;
    fprintf(out, "  %s, %s", cli_counted(plan->split_count, "split").text,
            splitplan_strategy_name(plan->strategy));
    if (*plan->key) {
        fputs(" on ", out);
        cli_print_safe(out, plan->key);
    }
    /* A run of some of the splits says nothing of their balance. */
    bool is_whole = report->rows > 0 && plan->split_count > 1 && !plan->balances_bytes;
    for (size_t i = 0; i < plan->split_count; i++)
        is_whole = is_whole && (report->split_rows[i] > 0 || plan->splits[i].estimated_rows == 0);
    if (is_whole)
        fprintf(out, "; the largest is %s times the mean",
                cli_ratio((double)largest * (double)plan->requested_splits / (double)report->rows)
                    .text);
    fputc('\n', out);
}

static void print_reading(FILE *out, const splitplan_report_info *report)
{
    fprintf(out, "  %s; %s", cli_counted(report->connections, "connection").text,
            describe_consistency(report->consistency));
    if (report->retries > 0)
        fprintf(out, "; %s replaced", cli_counted(report->retries, "lost connection").text);
    if (report->resumed_splits > 0)
        fprintf(out, "; %s kept from before", cli_counted(report->resumed_splits, "split").text);
    fputs(report->verified ? "; verified against the source\n" : "\n", out);
    if (report->consistency_note && *report->consistency_note) {
        fputs("  ", out);
        cli_print_wrapped(out, report->consistency_note, 2, cli_columns(out));
    }
}

/* A run logs a loss of consistency itself, and an even plan has dealt with the key's skew. */
static bool is_news(const splitplan_plan_info *plan, const splitplan_warning *warning)
{
    static const char about_skew[] = "stray_keys key_gaps uneven_keys hot_key null_keys no_counts";
    return strcmp(warning->code, SPLITPLAN_WARNING_NO_SNAPSHOT) != 0 &&
           (plan->flagged || !cli_is_listed(about_skew, warning->code));
}

void cli_note_warnings(const splitplan_plan_info *plan)
{
    for (size_t i = 0; i < plan->warning_count; i++) {
        const splitplan_warning *warning = &plan->warnings[i];
        char message[2048];
        snprintf(message, sizeof message, "%s %s", warning->message, warning->remedy);
        if (is_news(plan, warning))
            cli_note("warning", message);
    }
}

void cli_print_summary(FILE *out, const splitplan_report_info *report, const char *target)
{
    const splitplan_plan_info *plan = splitplan_plan_get_info(report->plan);
    cli_clear_progress();
    cli_note_warnings(plan);

    cli_set_style(out, CLI_BOLD);
    fprintf(out, "Wrote %s (%s) to ", cli_counted(report->rows, "row").text,
            cli_bytes((double)report->bytes).text);
    cli_print_safe(out, strcmp(target, "-") == 0 ? "standard output" : target);
    cli_set_style(out, CLI_PLAIN);
    fprintf(out, " in %s", cli_duration(report->seconds).text);
    if (report->seconds >= 1)
        fprintf(out, ", %s rows/s",
                cli_count((uint64_t)((double)report->rows / report->seconds)).text);
    fputc('\n', out);
    print_balance(out, report, plan);
    print_reading(out, report);
}
