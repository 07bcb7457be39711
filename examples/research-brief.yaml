# vouchflow run examples/research-brief.yaml --input subject="grid batteries"
name: Research brief
description: Searches the web and writes a short note in which every link is one that the search returned.

inputSchema:
  type: object
  properties:
    subject:
      type: string
      minLength: 1
      default: heat pumps in cold climates
      description: What the note is about.
    sources:
      type: integer
      minimum: 1
      maximum: 10
      default: 5
      description: How many search results to draw on.

steps:
  - id: find
    capability: web.search
    input:
      query: "{{input.subject}}"
      count: "{{input.sources}}"
    verification:
      # With nothing found, stop before paying for a note.
      criteria:
        - {type: min_items, path: results, min: 1}

  - id: note
    capability: llm.generate
    dependsOn: [find]
    input:
      format: markdown
      prompt: |
        Search results:
        {{steps.find.output.results}}

        Write a note of about 150 words on {{input.subject}}, using only these results.
        After each claim, link to its source as [title](url), with the URL copied exactly.
    verification:
      # If a link was not retrieved, the model is shown which and asked once more.
      repair: 1
      criteria:
        - {type: urls_in_step, path: text, sourceStep: find}

output: "{{steps.note.output.text}}"
