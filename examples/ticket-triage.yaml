# One ticket:    vouchflow run examples/ticket-triage.yaml --input subject="Charged twice" --input body="My card was billed twice."
# A spreadsheet: vouchflow run examples/ticket-triage.yaml --each examples/tickets.csv --out triaged.csv
# A test:        vouchflow eval examples/ticket-triage.yaml examples/ticket-cases.jsonl
name: Ticket triage
description: Decides which team a support ticket is for, drafts a reply in that team's way, and joins the branches in a handover note.

inputSchema:
  type: object
  required: [subject, body]
  properties:
    subject: {type: string, minLength: 1}
    body: {type: string, minLength: 1}

steps:
  - id: triage
    capability: llm.decide
    input:
      state:
        subject: "{{input.subject}}"
        body: "{{input.body}}"
      questions:
        team:
          type: choice
          instructions: Which team should answer this ticket?
          options:
            billing: Invoices, charges, refunds and payment cards.
            technical: Errors, crashes, outages and trouble signing in.
        urgent:
          type: yesno
          instructions: Is the customer unable to work until this is solved?

  # Exactly one of the next two steps runs.
  - id: billing
    capability: llm.generate
    dependsOn: [triage]
    when:
      - {type: equals, path: steps.triage.output.answers.team.value, value: billing}
    input:
      system: You draft short replies for a billing team. Ask for the invoice number, and never promise a refund.
      prompt: |
        Draft a reply to this ticket.
        Subject: {{input.subject}}
        {{input.body}}

  - id: technical
    capability: llm.generate
    dependsOn: [triage]
    when:
      - {type: equals, path: steps.triage.output.answers.team.value, value: billing, not: true}
    input:
      system: You draft short replies for a technical team. Ask for the steps that lead to the fault.
      prompt: |
        Draft a reply to this ticket.
        Subject: {{input.subject}}
        {{input.body}}

  # A join is skipped only if all of its dependencies were, so this runs once, after either branch.
  - id: handover
    capability: llm.generate
    dependsOn: [billing, technical]
    input:
      prompt: |
        Ticket: {{input.body}}
        Drafted reply: {{steps.billing.output.text ?? steps.technical.output.text}}

        In two sentences, tell the colleague who takes this over what the customer needs and what the draft asks of them.

output:
  team: "{{steps.triage.output.answers.team.value}}"
  urgent: "{{steps.triage.output.answers.urgent.value}}"
  reply: "{{steps.billing.output.text ?? steps.technical.output.text}}"
  handover: "{{steps.handover.output.text}}"
