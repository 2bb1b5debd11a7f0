import { afterAll, expect, test } from 'vitest'
import { dataset } from 'vitest-llm-data'
import { peakMemory } from './peak-memory.js'

test('text', () => expect(dataset(process.env.FILE)).toHaveCleanText())

afterAll(() => process.stdout.write(`\nRESULT ${peakMemory()}\n`))
