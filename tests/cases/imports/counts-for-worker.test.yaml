processes: [counts-for-worker.bpmn]
scenarios:
 - name: counts for worker
   steps:
    - {start: p, with: {xs: [1,2]}}
    - {finish_job: a, input: {nrOfInstances: 2}, with: {}}
