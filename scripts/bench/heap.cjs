// Preloaded, it prints a process's CPU time, and the most heap that it had in use, which is just before a collection.
const { GCProfiler, getHeapStatistics } = require("node:v8");

const profiler = new GCProfiler();
profiler.start();
process.on("exit", () => {
  const peaks = profiler.stop().statistics.map(({ beforeGC }) => beforeGC.heapStatistics.usedHeapSize);
  console.error(`peak heap ${peaks.reduce((a, b) => Math.max(a, b), getHeapStatistics().used_heap_size)}`);
  const { user, system } = process.cpuUsage();
  console.error(`cpu ${Math.round((user + system) / 1000)}`);
});
