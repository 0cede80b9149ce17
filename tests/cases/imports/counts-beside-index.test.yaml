processes: [counts-beside-index.bpmn]
scenarios:
 - name: counts beside index
   steps:
    - {start: p, with: {xs: [a]}}
    - {finish_job: a, input: {x: a, i: 0, nrOfInstances: 1}, with: {}}
