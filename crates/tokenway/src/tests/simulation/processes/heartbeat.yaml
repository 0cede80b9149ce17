process: heartbeat
nodes:
  beat: { type: start, every: 5m, next: done }
  done: { type: end }
