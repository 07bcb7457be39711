# vouchflow run examples/invoice-extraction.yaml --input invoice=@examples/invoice.pdf
name: Invoice extraction
description: Reads an invoice's fields from a PDF, checks its figures against the document, and asks a person about a large total.

inputSchema:
  type: object
  required: [invoice]
  properties:
    invoice:
      type: string
      format: file
      description: A PDF with a text layer, or a text file.

steps:
  - id: read
    capability: llm.extract
    input:
      attachments:
        - {file: "{{input.invoice}}", label: Invoice}
      instructions: Copy each amount as the invoice states it. Do not calculate.
      schema:
        type: object
        properties:
          supplier: {type: string, description: Who issued the invoice.}
          invoiceNumber: {type: string}
          dueDate: {type: string, description: As YYYY-MM-DD.}
          currency: {type: string, description: A three-letter code.}
          amounts:
            type: object
            properties:
              subtotal: {type: number}
              tax: {type: number}
              total: {type: number}
    verification:
      repair: 1
      criteria:
        - {type: required, path: values.supplier}
        - {type: required, path: values.amounts.total}
        # Every amount must stand in the document itself.
        - {type: numbers_in_step, path: values.amounts, source: input.invoice}

  - id: review
    capability: human.approve
    dependsOn: [read]
    when:
      - {type: number_range, path: steps.read.output.values.amounts.total, max: 1000, not: true}
    input:
      message: "Approve {{steps.read.output.values.amounts.total}} for {{steps.read.output.values.supplier}}?"
      data: "{{steps.read.output.values}}"
      expiresInSeconds: 259200  # Three days.

output:
  invoice: "{{steps.read.output.values}}"
  # Null for a total of 1,000 or less, where the review is skipped.
  approvedBy: "{{steps.review.output.by ?? null}}"
