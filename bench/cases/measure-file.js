import { corpus, loadTokenizer, measureTokenizer } from 'vitest-llm-data'
import { peakMemory } from './peak-memory.js'

const [tokenizer, file] = process.argv.slice(2)
const { utf8Bytes } = await measureTokenizer(await loadTokenizer(tokenizer), corpus(file))
console.log('RESULT', JSON.stringify({ utf8Bytes, peak: peakMemory() }))
