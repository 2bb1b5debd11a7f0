// Run by report/interrupted.test.ts. END says how the run ends, and without it the run passes.
import { once } from 'node:events'
import { expect, test } from 'vitest'

const { END } = process.env

test('sound', () => expect([{ text: 'fine' }]).toHaveCleanText())

test.runIf(END?.startsWith('SIG'))('signals the Vitest that runs it', async () => {
  process.kill(process.ppid, END)
  await once(process, 'disconnect')
  process.kill(process.pid, 'SIGKILL')
})

test.runIf(END === 'crash')('kills its worker', () => void process.kill(process.pid, 'SIGKILL'))
