# A script's variables hold afterwards what the script saw, however they were changed.
processes:
  - process: in_place
    variables: { a: [1, 2, 3], b: [1, 2, 3], seen: null }
    functions: |
      fn inc() { this += 1; this }
    nodes:
      s: { type: start, next: t }
      t:
        type: script_task
        script: 'a.map(inc); seen = a; let f = || { this += 1; true }; b.all(f)'
        next: e
      e: { type: end }
scenarios:
  - name: a function that is passed on changes the list
    steps:
      - start: in_place
      - expect: { status: completed, variables: { a: [2, 3, 4], b: [2, 3, 4], seen: [2, 3, 4] } }
