processes: [call-results-with-escalation.bpmn]
scenarios:
 - name: call results with escalation
   steps:
    - {start: p, with: {}}
    - {finish_job: w, with: {why: late}}
    - expect: {tokens: [u], variables: {why: late, code: E}}
