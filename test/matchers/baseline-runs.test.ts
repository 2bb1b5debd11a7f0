import { appendFileSync, existsSync, readFileSync } from 'node:fs'
import { expect, test } from 'vitest'
import { folderWith, jsonLines, readJson } from '../support/index.ts'
import { runVitest } from '../support/run-vitest.ts'

const chat = (ask, answer) => ({ prompt: ask, answer })

test('tests in several workers keep their own parts of one baseline', async () => {
  const FOLDER = folderWith({
    'chat.jsonl': jsonLines([
      chat('One?', 'Yes.'),
      ...Array.from({ length: 150 }, (_, i) => [chat(`${i}?`, ''), chat(`${i}?`, 'A \0'), chat('', `${i}.`)]).flat(),
    ]),
    'train.jsonl': jsonLines([{ text: 'Sound.' }, { text: '' }, { text: '' }]),
    'test.jsonl': jsonLines([{ text: 'Other.' }]),
  })
  const path = `${FOLDER}/known.jsonl`
  const stored = () => readFileSync(path, 'utf8')
  const run = (args: string[], CHAT_NAME = 'chats') =>
    runVitest('baseline*', { plugin: { report: `${FOLDER}/report` }, env: { FOLDER, CHAT_NAME }, args })

  expect((await run([])).status).toBe(1)
  expect(existsSync(path)).toBe(false)
  const update = await run(['-u'])
  expect(update.status, update.output).toBe(0)
  expect(update.output).toContain('known.jsonl now lets 1 known fault pass: 1 added, 0 pruned.')
  const whole = stored()
  expect(whole.match(/baseline-too/g)).toHaveLength(8)

  await run(['-u', '-t', 'set 2'])
  expect(stored()).toBe(whole)

  // A renamed test finds its rows. What only another set had is new.
  appendFileSync(`${FOLDER}/test.jsonl`, jsonLines([{ text: '' }]))
  appendFileSync(
    `${FOLDER}/chat.jsonl`,
    jsonLines([chat('New?', 'B \0'), ...Array.from({ length: 5 }, (_, i) => chat('', `New ${i}.`))]),
  )
  expect((await run([], 'renamed')).status).toBe(1)
  const faults = readFileSync(`${FOLDER}/report/faults.jsonl`, 'utf8')
    .trimEnd()
    .split('\n')
    .map((line) => JSON.parse(line))
  expect(faults.map(({ code, file, line }) => `${code} ${file.split('/').at(-1)}:${line}`)).toEqual([
    ...[453, 454, 455, 456, 457].map((line) => `empty-message chat.jsonl:${line}`),
    'nul-character chat.jsonl:452',
    'empty-text test.jsonl:2',
  ])
  const views = readJson(`${FOLDER}/report/report.json`).tests.flatMap(({ checks }) =>
    checks.flatMap(({ views = [] }) => views),
  )
  const marked = views.flatMap(({ rows }) => rows.filter(({ faults }) => faults))
  expect(marked.map(({ location }) => location.line)).toEqual([453, 454, 455, 456, 457])

  await run(['-u'], 'renamed')
  expect(stored()).not.toContain('"chats >')
  expect(stored().match(/baseline-too/g)).toHaveLength(8)
}, 120_000)
