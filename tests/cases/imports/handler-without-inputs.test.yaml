processes: [handler-without-inputs.bpmn]
scenarios:
 - name: handler without inputs
   steps:
    - {start: p, with: {amount: 100}}
    - {finish_job: a, with: {}}
    - {finish_job: h, input: {amount: 100}, with: {}}
