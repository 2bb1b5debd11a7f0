import { existsSync, readFileSync } from 'node:fs'
import { resolve } from 'node:path'
import { expect, test } from 'vitest'
import { loadTokenizer } from 'vitest-llm-data'
import { failure, fileWith, folderWith, SAMPLE } from '../support/index.ts'
import { runVitest } from '../support/run-vitest.ts'

const HEADER = '{"snapshot":"vitest-llm-data/tokens","version":1}\n'

async function runOn(file, { tokenizer = 'tokenizer', ci = false, update = false, redact = false } = {}) {
  const env = { SNAPSHOT: file, TOKENIZER: tokenizer, CI: ci ? 'true' : undefined }
  const { tests } = await runVitest('snapshot', { env, args: update ? ['-u'] : [], plugin: { redact } })
  return tests.ids.errors.join('\n') || tests.ids.state
}

test("it follows Vitest's rules for CI and -u", async () => {
  const file = `${folderWith()}/new/ids.jsonl`
  expect(await runOn(file, { ci: true })).toContain('<tmp>/new/ids.jsonl is missing')
  expect(existsSync(file)).toBe(false)

  expect(await runOn(file)).toBe('passed')
  const written = readFileSync(file, 'utf8')
  expect(written).toMatch(
    /^\{"snapshot".*\n\{"text":"<\|pad\|>","ids":\[0\]\}\n\{"text":"a\\u00a0ferry","ids":\[[\d,]+\]\}\n$/,
  )
  expect(await runOn(file, { tokenizer: 'previous' })).toContain('snapshot-mismatch: 1 document with other ids')
  expect(readFileSync(file, 'utf8')).toBe(written)

  expect(await runOn(file, { tokenizer: 'previous', ci: true, update: true })).toBe('passed')
  expect(await runOn(file, { tokenizer: 'previous', ci: true })).toBe('passed')
})

test('under redact it stores hashes, which a plain run also compares', async () => {
  const file = `${folderWith()}/ids.jsonl`
  expect(await runOn(file, { redact: true })).toBe('passed')
  expect(readFileSync(file, 'utf8')).not.toMatch(/ferry|"ids"/)
  expect(await runOn(file, { tokenizer: 'previous' })).toContain('snapshot-mismatch: 1 document with other ids')
})

test('-u does not overwrite a file that is something else', async () => {
  const file = fileWith('corpus.jsonl', '{"text": "precious"}\n')
  expect(await runOn(file, { update: true })).toContain('This file is not a snapshot')
  expect(readFileSync(file, 'utf8')).toBe('{"text": "precious"}\n')
})

test('a later version and negation throw', async () => {
  const tokenizer = await loadTokenizer(`${SAMPLE}/tokenizer`)
  const later = resolve(fileWith('ids.jsonl', HEADER.replace('1', '2')))
  expect(await failure(expect(tokenizer).toMatchTokenSnapshot('a', later))).toContain('This snapshot has version 2')
  expect(await failure(expect(tokenizer).not.toMatchTokenSnapshot('a', later))).toContain('cannot be used with .not')
})

test('a checkout with CRLF matches, and a merge conflict is located', async () => {
  expect(await runOn(fileWith('ids.jsonl', `${HEADER}<<<<<<< HEAD\n`))).toContain(
    '<tmp>/ids.jsonl:2: This is not valid JSON.',
  )
  const tokenizer = await loadTokenizer(`${SAMPLE}/tokenizer`)
  await expect(tokenizer).toMatchTokenSnapshot(
    '<|pad|>',
    resolve(fileWith('ids.jsonl', `${HEADER}{"text":"<|pad|>","ids":[0]}\n`.replaceAll('\n', '\r\n'))),
  )
})
