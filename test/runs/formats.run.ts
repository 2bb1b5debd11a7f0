// Run by contract/formats.test.ts. It writes one file of each format into FOLDER.
import { expect, test } from 'vitest'
import { corpus } from 'vitest-llm-data'
import { examples, FAULTY_ROWS, TEXT, tokenizer } from '../contract/subjects.ts'
import { SAMPLE } from '../support/index.ts'

const { FOLDER } = process.env

test('tokens', () => expect(tokenizer).toMatchTokenSnapshot(TEXT, `../../${FOLDER}/tokens.jsonl`))

test('prompts', () => expect(examples(128)).toMatchPromptSnapshot(`../../${FOLDER}/prompts.jsonl`))

test('redacted', async () => {
  await expect(tokenizer).toMatchTokenSnapshot(TEXT, `../../${FOLDER}/tokens-redacted.jsonl`, { redact: true })
  await expect(examples(128)).toMatchPromptSnapshot(`../../${FOLDER}/prompts-redacted.jsonl`, { redact: true })
})

test('baseline', () =>
  expect(FAULTY_ROWS).toHaveCleanText({
    baseline: `../../${FOLDER}/baseline.jsonl`,
  }))

test('ranking', () =>
  expect(tokenizer).toRankFirst({
    against: { previous: `${SAMPLE}/previous` },
    on: { english: corpus(`${SAMPLE}/en.jsonl`) },
    report: `${FOLDER}/gate.json`,
  }))

test('answers are cut', () => expect(examples(24)).toSurviveTruncation())
