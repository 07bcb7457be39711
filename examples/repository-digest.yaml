# Once: vouchflow run examples/repository-digest.yaml
# Every Monday at 08:00:
#   vouchflow push examples/repository-digest.yaml
#   vouchflow schedules add "Repository digest" "0 8 * * 1" --timezone Europe/Berlin
name: Repository digest
description: Reads a few GitHub repositories and writes a dated digest whose links and figures trace to them. Meant for a schedule.

inputSchema:
  type: object
  properties:
    repositories:
      type: array
      minItems: 1
      maxItems: 30
      items: {type: string, description: As owner/name.}
      default: [pydantic/pydantic, encode/httpx]

steps:
  - id: facts
    capability: github.repo
    forEach: "{{input.repositories}}"
    input:
      repo: "{{item}}"

  - id: digest
    capability: llm.generate
    dependsOn: [facts]
    input:
      format: markdown
      prompt: |
        Repositories:
        {{steps.facts.output.items}}

        Write one bullet for each repository: its name linked to its URL, what it is, and its stars and open issues.
        Copy each figure exactly, without rounding. Add no title, and no figure or date of your own.
    verification:
      repair: 1
      criteria:
        - {type: urls_in_step, path: text, sourceStep: facts}
        - {type: numbers_in_step, path: text, sourceStep: facts}

# In a scheduled run, execution.date is the day that it was scheduled for, in the schedule's time zone.
output: |
  # Repository digest, {{execution.date}}

  {{steps.digest.output.text}}
