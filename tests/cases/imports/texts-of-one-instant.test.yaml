processes: [texts-of-one-instant.bpmn]
scenarios:
 - name: texts of one instant
   steps:
    - {start: p, with: {a: "2026-01-01", b: "2026-01-01T00:00:00Z"}}
    - expect: {tokens: [u], incidents: []}
