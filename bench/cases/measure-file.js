import { corpus, loadTokenizer, measureTokenizer } from 'vitest-llm-data'
import { peakMemory } from './peak-memory.js'

const [tokenizer, file] = process.argv.slice(2)
const loaded = await loadTokenizer(tokenizer)
const start = performance.now()
const { utf8Bytes } = await measureTokenizer(loaded, corpus(file))
console.log('RESULT', JSON.stringify({ utf8Bytes, seconds: (performance.now() - start) / 1000, peak: peakMemory() }))
