name: Two handbook sites
steps:
  - id: staff
    capability: web.search
    provider: staff
    input: {query: paid leave}
  - id: public
    capability: web.search
    provider: public
    input: {query: paid leave}
output:
  staff: "{{steps.staff.output.results}}"
  public: "{{steps.public.output.results}}"
