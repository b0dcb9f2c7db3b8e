// Preloaded, it prints the most heap that a process had in use, which is just before some collection.
const { GCProfiler, getHeapStatistics } = require("node:v8");

const profiler = new GCProfiler();
profiler.start();
process.on("exit", () => {
  const peaks = profiler.stop().statistics.map(({ beforeGC }) => beforeGC.heapStatistics.usedHeapSize);
  console.error(`peak heap ${peaks.reduce((a, b) => Math.max(a, b), getHeapStatistics().used_heap_size)}`);
});
