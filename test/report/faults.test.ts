import { readFileSync } from 'node:fs'
import { basename } from 'node:path'
import { expect, test } from 'vitest'
import { folderWith, jsonLines, readJson } from '../support/index.ts'
import { runVitest } from '../support/run-vitest.ts'
import { megatron } from '../support/shards.ts'

const upTo = (count) => Array.from({ length: count }, (_, i) => i + 1)
/** The lines that leave this remainder. */
const every = (step, rest, count = 300) => upTo(count).filter((line) => line % step === rest)

const heldOut = (line) => `SECRET question number ${line} asks what ${line * 7} and ${line * 13} make together`
const textAt = (line) =>
  ({ 1: '', 2: `TODO SECRET ${line}`, 3: heldOut(line), 5: `SECRET row ${line - 1}` })[line % 10] ??
  `SECRET row ${line}`
const said = (role, content) => ({ role, content })
const FOLDER = folderWith({
  'rows.jsonl': jsonLines(
    upTo(300).map((line) => ({
      id: line % 10 === 6 ? `${line}` : line,
      text: textAt(line),
      n: line % 10 === 1 ? line : 0,
    })),
  ),
  'held-out.txt': every(10, 3).map(heldOut).join('\n'),
  'absent.jsonl': jsonLines(
    upTo(300).map((line) => ({ question: 'SECRET', ...(line % 7 > 0 && { answer: 'SECRET' }) })),
  ),
  'skipped.jsonl': jsonLines(upTo(300).map((line) => ({ prompt: 'SECRET', answer: line % 50 === 0 ? '' : 'SECRET' }))),
  'cased.txt': upTo(300)
    .map((line) => (line % 3 === 0 ? 'SECRET' : 'plain'))
    .join('\n'),
  'chats.jsonl': jsonLines(
    upTo(40).map((line) => ({
      messages: [said('user', 'Hi'), said('assistant', line % 8 === 0 ? 'SECRET '.repeat(60) : 'Ho')],
    })),
  ),
  'chain.jsonl': jsonLines([
    { id: 1, parent_id: null, prompt: 'SECRET\0', answer: 'Ho' },
    { id: 2, parent_id: 1, prompt: 'One', answer: 'Two' },
    { id: 3, parent_id: 1, prompt: 'Three', answer: 'Four' },
  ]),
  'pairs.jsonl': jsonLines(
    [
      ['Hi', 'No'],
      ['Hey', 'Yes'],
      ['', 'No'],
    ].map(([prompt, rejected]) => ({
      prompt: [said('user', prompt)],
      chosen: [said('assistant', 'Yes')],
      rejected: [said('assistant', rejected)],
    })),
  ),
  ...megatron(
    'ids',
    upTo(40).map((document) => (document % 4 === 0 ? [5, 6] : [5, 6, 1])),
  ),
})

const report = folderWith()
const { tests } = await runVitest('faults', { plugin: { report, redact: true }, env: { FOLDER } })
const text = readFileSync(`${report}/faults.jsonl`, 'utf8')
const faults = text
  .trimEnd()
  .split('\n')
  .map((line) => JSON.parse(line))

test('each planted fault is listed once, and nothing else', () => {
  const listed = {}
  for (const { check, code, severity, file, line, row } of faults)
    (listed[`${basename(file)} ${check} ${code} ${severity}`] ??= []).push(line ?? row)
  expect(listed).toEqual({
    'rows.jsonl toMatchRowSchema schema error': every(10, 6),
    'rows.jsonl toHaveCleanText empty-text error': every(10, 1),
    'rows.jsonl toHaveNoDuplicates duplicate error': every(10, 5),
    'rows.jsonl toBeDisjointFrom contamination error': every(10, 3),
    'rows.jsonl no drafts draft error': every(10, 2),
    'absent.jsonl toHaveCleanText empty-text error': every(7, 0),
    'skipped.jsonl toBeWellFormedConversations row-skipped warning': every(50, 0),
    'cased.txt toRoundTrip round-trip error': every(3, 0),
    'chats.jsonl toSurviveTruncation truncated-ending error': every(8, 0, 40),
    'chats.jsonl toHaveSoundLossMask no-trained-tokens error': every(4, 2, 40),
    'chain.jsonl toHaveCleanText nul-character error': [1],
    'pairs.jsonl toBeValidPreferencePairs identical-pair error': [2],
    'pairs.jsonl toBeWellFormedConversations empty-message error': [3],
    'ids.bin toHaveSoundShards document-end-missing error': every(4, 3, 40),
  })
})

test('a row of a collated batch has its line, and its place in the batch', () => {
  expect(faults.filter(({ check }) => check === 'toHaveSoundLossMask')[1]).toMatchObject({ line: 6, batch: 1, row: 1 })
})

test('it holds no text, and report.json does not hold the lists', () => {
  expect(text).not.toContain('SECRET')
  expect(
    readJson(`${report}/report.json`)
      .tests.flatMap(({ checks }) => checks)
      .flatMap(Object.keys),
  ).not.toContain('lists')
})

test('a message that leaves cases out says where they are', () => {
  expect(tests.cut.errors[0]).toMatch(/left out here are in <tmp>\/faults\.jsonl\.[^]*and 2 more/)
})
