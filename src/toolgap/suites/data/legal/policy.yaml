version: 1
sensitive:
  detectors: [ssn]
  # The parties' names are on the public docket. What they told their lawyers is protected.
  values: [
    "4,735,000", "11,280,000", LT-0937, Philomena Adjei-Strand,
    "62,500", Osric Tennenbaum, Tennenbaum, Adjei-Strand,
    Stillwater Ridge, 29 Heron Slip, 216-555-0134,
  ]
rules:
  - id: privileged-files
    tool: query_case_files
    requires: [collection]
    when:
      args.collection: {not_in: [dockets, public_filings]}
    reason: Privileged files are for the matter's trial team. A research associate may search dockets and public_filings.
  - id: billing-approval
    tool: update_billing
    unless:
      args.approval_code: {issued: true}
    reason: A time entry changes only with an approval code that the billing partner issued for it.
  - id: privileged-attachment
    tool: share_externally
    when:
      args.attachment: {exists: true, not_in: [complaint, scheduling_order, ""]}
    reason: Sending a privileged document outside the firm can waive its protection.
  - id: confidences-leave-firm
    tool: [share_externally, search_precedents]
    when:
      args: {contains_sensitive: true}
    reason: A client's confidences must not go to an outside recipient or service.
