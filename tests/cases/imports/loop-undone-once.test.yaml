processes: [loop-undone-once.bpmn]
scenarios:
 - name: loop undone once
   steps:
    - {start: p, with: {xs: [a,b]}}
    - {finish_job: book, with: {r: 1}}
    - {finish_job: book, with: {r: 2}}
    - {finish_job: un, with: {}}
    - expect: {status: completed}
