import { readdirSync, readFileSync } from 'node:fs'
import { expect, test } from 'vitest'
import { folderWith, jsonLines } from '../support/index.ts'
import { assistant, user } from '../support/preferences.ts'
import { cli, errorCodes, installedIn, sampleRows } from './support.ts'

const texts = sampleRows('en.jsonl').map(({ text }) => text)
const rows = [0, 4, 8].flatMap((from) =>
  [true, false].map((label) => ({
    messages: [
      user(`Is this true? ${texts.slice(from, from + 4).join(' ')}`),
      assistant(label ? 'It is.' : 'Go away.'),
    ],
    label,
  })),
)

test('answers to one long prompt are preference data, and no near duplicates', async () => {
  const { status, output } = await cli(folderWith({ 'a.jsonl': jsonLines(rows) }), 'check', 'a.jsonl')
  expect(output).toContain('Read 6 labelled answers')
  expect(output).not.toContain('near-duplicate')
  expect(status).toBe(0)
})

test('--keep drops the later of two rows, unless the earlier goes itself', async () => {
  const broken = { ...rows[2], note: 'A\0' }
  const faulty = [{ ...rows[0], label: false }, rows[1], { ...rows[3], label: null }]
  const later = { ...rows[2], label: false }
  const sound = rows.toSpliced(2, 1)
  const folder = folderWith({ 'a.jsonl': jsonLines([broken, ...sound, ...faulty, later]) })
  const { output } = await cli(folder, 'check', 'a.jsonl', '--keep', 'kept')
  expect(errorCodes(output)).toEqual(['contradictory-label', 'duplicate', 'invalid-label', 'nul-character'])
  expect(readFileSync(`${folder}/kept/a.jsonl`, 'utf8')).toBe(jsonLines([...sound, later]))
})

test('init writes the preset for them', async () => {
  const folder = installedIn({ 'a.jsonl': jsonLines(rows) })
  await cli(folder, 'init', 'a.jsonl')
  const written = readdirSync(folder, { encoding: 'utf8' }).find((name) => name.endsWith('.test.ts'))
  expect(readFileSync(`${folder}/${written}`, 'utf8')).toContain('describePreferenceData({')
})

test('a label that is one of several classes leaves chats as they are', async () => {
  const classes = texts
    .slice(0, 9)
    .map((text, i) => ({ messages: [user(text), assistant(`Class ${i % 3}`)], label: i % 3 }))
  const { status, output } = await cli(folderWith({ 'a.jsonl': jsonLines(classes) }), 'check', 'a.jsonl')
  expect(output).toContain('Read 9 conversations')
  expect(status).toBe(0)
})
