import { loadTokenizer } from 'vitest-llm-data'
import { peakMemory } from './peak-memory.js'

const start = performance.now()
const tokenizer = await loadTokenizer(process.argv[2])
await tokenizer.encode('Hello')
const seconds = (performance.now() - start) / 1000
console.log('RESULT', JSON.stringify({ tokens: tokenizer.vocabularySize, seconds, peak: peakMemory() }))
