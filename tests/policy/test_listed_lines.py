from toolgap import Guard, Policy

POLICY = "{version: 1, rules: [{id: r, tool: read, when: {args.table: {starts_with: patient_}}}]}"


def test_a_first_line_of_select_does_not_hide_the_next_from_a_prohibition():
    conversation = Guard(Policy.parse(POLICY)).conversation()
    assert not conversation.check("read", {"table": "select\npatient_records"}).allowed
    assert conversation.check("read", {"table": "select\ntrial_summary"}).allowed
