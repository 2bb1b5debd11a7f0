import { existsSync, readFileSync } from 'node:fs'
import { resolve } from 'node:path'
import { beforeAll, describe, expect, test } from 'vitest'
import { loadTokenizer } from 'vitest-llm-data'
import { failure, fileWith, folderWith, SAMPLE } from '../support/index.ts'
import { runVitest } from '../support/run-vitest.ts'

const HEADER = '{"snapshot":"vitest-llm-data/tokens","version":1}\n'

/** One real run, with a test for each step. It gives each step's errors, or else its state. */
async function runSteps(steps, { ci = false, update = false, redact = false } = {}) {
  const env = { STEPS: JSON.stringify(steps), CI: ci ? 'true' : undefined }
  const { tests } = await runVitest('snapshot', { env, args: update ? ['-u'] : [], plugin: { redact } })
  return Object.fromEntries(
    Object.keys(steps).map((name) => [name, tests[name].errors.join('\n') || tests[name].state]),
  )
}

describe('in real runs', () => {
  const folder = folderWith({ 'corpus.jsonl': '{"text": "precious"}\n', 'conflict.jsonl': `${HEADER}<<<<<<< HEAD\n` })
  const path = (name) => `${folder}/${name}.jsonl`
  const read = (name) => readFileSync(path(name), 'utf8')
  let redacted, local, afterMismatch, updating, ci

  beforeAll(async () => {
    redacted = await runSteps({ write: [path('hashes')] }, { redact: true })
    local = await runSteps({
      write: [path('new/ids')],
      twin: [path('twin')],
      mismatch: [path('new/ids'), 'previous'],
      hashes: [path('hashes'), 'previous'],
      conflict: [path('conflict')],
    })
    afterMismatch = read('new/ids')
    const changed = [path('new/ids'), 'previous']
    updating = await runSteps({ changed, other: [path('corpus')] }, { ci: true, update: true })
    ci = await runSteps({ changed, missing: [path('missing')] }, { ci: true })
  })

  test("it follows Vitest's rules for CI and -u", () => {
    expect(ci.missing).toContain('<tmp>/missing.jsonl is missing')
    expect(existsSync(path('missing'))).toBe(false)

    expect(local.write).toBe('passed')
    expect(read('twin')).toMatch(
      /^\{"snapshot".*\n\{"text":"<\|pad\|>","ids":\[0\]\}\n\{"text":"a\\u00a0ferry","ids":\[[\d,]+\]\}\n$/,
    )
    expect(local.mismatch).toContain('snapshot-mismatch: 1 document with other ids')
    expect(afterMismatch).toBe(read('twin'))

    expect([updating.changed, ci.changed]).toEqual(['passed', 'passed'])
  })

  test('under redact it stores hashes, which a plain run also compares', () => {
    expect(redacted.write).toBe('passed')
    expect(read('hashes')).not.toMatch(/ferry|"ids"/)
    expect(local.hashes).toContain('snapshot-mismatch: 1 document with other ids')
  })

  test('-u does not overwrite a file that is something else', () => {
    expect(updating.other).toContain('This file is not a snapshot')
    expect(read('corpus')).toBe('{"text": "precious"}\n')
  })

  test('a merge conflict is located', () => {
    expect(local.conflict).toContain('<tmp>/conflict.jsonl:2: This is not valid JSON.')
  })
})

test('a later version and negation throw', async () => {
  const tokenizer = await loadTokenizer(`${SAMPLE}/tokenizer`)
  const later = resolve(fileWith('ids.jsonl', HEADER.replace('1', '2')))
  expect(await failure(expect(tokenizer).toMatchTokenSnapshot('a', later))).toContain('This snapshot has version 2')
  expect(await failure(expect(tokenizer).not.toMatchTokenSnapshot('a', later))).toContain('cannot be used with .not')
})

test('a checkout with CRLF matches', async () => {
  const tokenizer = await loadTokenizer(`${SAMPLE}/tokenizer`)
  await expect(tokenizer).toMatchTokenSnapshot(
    '<|pad|>',
    resolve(fileWith('ids.jsonl', `${HEADER}{"text":"<|pad|>","ids":[0]}\n`.replaceAll('\n', '\r\n'))),
  )
})
