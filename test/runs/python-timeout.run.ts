import { readFileSync } from 'node:fs'
import { expect, test, vi } from 'vitest'
import { pythonLoader } from 'vitest-llm-data'
import { PYTHON } from '../support/paths.ts'

const { FOLDER } = process.env

test('stuck', () => expect(pythonLoader(`${FOLDER}/data.py:make`, { python: PYTHON })).toHaveBatchShape(), 3000)

test('nothing is left of it', async () => {
  const [pid] = readFileSync(`${FOLDER}/pids`, 'utf8').split(' ')
  await vi.waitFor(() => expect(() => process.kill(Number(pid), 0)).toThrow('ESRCH'), 5000)
})
