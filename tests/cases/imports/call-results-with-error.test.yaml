processes: [call-results-with-error.bpmn]
scenarios:
 - name: call results with error
   steps:
    - {start: p, with: {}}
    - {finish_job: w, with: {why: late}}
    - expect: {tokens: [u], variables: {why: late}}
