import { dataset } from 'vitest-llm-data'

const start = performance.now()
let rows = 0
for await (const row of dataset(process.argv[2])) if (row) rows++
console.log('RESULT', JSON.stringify({ rows, seconds: (performance.now() - start) / 1000 }))
