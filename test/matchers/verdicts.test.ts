// The rules that turn findings into a verdict, where no option is given.
import { describe, expect, test } from 'vitest'
import {
  chatTemplate,
  collate,
  conversations,
  dataset,
  loadTokenizer,
  questions,
  retrievalQa,
  tokenize,
} from 'vitest-llm-data'
import { describePretraining } from 'vitest-llm-data/presets'
import {
  codesOf,
  editedTokenizer,
  errorCodesOf,
  failure,
  folderWith,
  lastReport,
  readJson,
  SAMPLE,
} from '../support/index.ts'

const tokenizer = await loadTokenizer(`${SAMPLE}/tokenizer`)
const times = (count, make) => Array.from({ length: count }, (_, i) => make(i))
const severities = (task) => lastReport(task).findings.map(({ severity, code }) => `${severity} ${code}`)

describe('a ceiling', () => {
  const garbled = (count, of) => times(of, (i) => (i < count ? `CafÃ© ${i}` : `Café ${i}`))

  test.for([
    [10, 100, 'warning'],
    [11, 100, 'error'],
    [2, 5, 'warning'],
    [2, 3, 'error'],
  ] as const)('mojibake in %i of %i rows is a %s', async ([count, of, severity], { task }) => {
    await expect(garbled(count, of))
      .toHaveCleanText()
      .catch(() => {})
    expect([severities(task), lastReport(task).pass]).toEqual([[`${severity} mojibake`], severity === 'warning'])
  })

  test('gives way to warn and to tolerate, which may also be lower', async () => {
    await expect(garbled(50, 100)).toHaveCleanText({ warn: ['mojibake'] })
    await expect(garbled(50, 100)).toHaveCleanText({ tolerate: { mojibake: 0.5 } })
    expect(await failure(expect(garbled(2, 100)).toHaveCleanText({ tolerate: { mojibake: 0.01 } }))).toContain(
      'error mojibake',
    )
  })

  test('counts the rows that were skipped among all, also for a check of batches', async ({ task }) => {
    const chats = (empty) =>
      conversations(times(100, (i) => ({ prompt: `the ${i}`, completion: i < empty ? '' : 'tide' })))
    await expect(chats(5)).toBeWellFormedConversations()
    const template = '{% for m in messages %}{{ m.content }}{{ eos_token }}{% endfor %}'
    await expect(collate(tokenize(chats(5), { tokenizer, format: chatTemplate({ template }) }))).toHaveBatchShape()
    await expect(chats(6)).not.toBeWellFormedConversations()
    expect(errorCodesOf(task)).toEqual(['row-skipped'])
    expect(lastReport(task).notes).toEqual(['row-skipped is in 6% of the rows, and above 5% it is an error.'])
  })
})

describe('columns', () => {
  const round = (i) => ({ question: `Why ${i}?`, answer: 'So.' })

  test.for([
    ['empty-text', 1, [{ question: 'Why?' }, round(1), round(2)]],
    ['empty-text', 2, [{ question: 'Why?' }, round(1), { question: 'How?' }]],
    ['empty-text', 1, [{ text: 'a' }, { id: 7 }]],
    ['mixed-column-types', 1, [round(0), { ...round(1), answer: 42 }, round(2)]],
  ] as const)('%s in %i of %j', async ([code, count, rows], { task }) => {
    await expect(rows).not.toHaveCleanText()
    expect(codesOf(task)).toEqual({ [code]: count })
  })

  test.each([
    [[round(0), round(1), { ...round(2), text: 'a note' }]],
    [[round(0), { messages: [{ role: 'user', content: 'a' }] }]],
    [
      [
        { ...round(0), answer: 1 },
        { ...round(1), answer: 2.5 },
      ],
    ],
  ])('%j is sound', (rows) => expect(rows).toHaveCleanText({ strict: true }))

  test('a number in place of an answer is found behind a conversation too', async ({ task }) => {
    await expect(conversations([round(0), { ...round(1), answer: 42 }, round(2)])).not.toHaveCleanText()
    expect(codesOf(task)).toEqual({ 'mixed-column-types': 1 })
  })

  test('the same table as CSV and as JSON Lines has no mixed types', () =>
    expect(
      dataset(folderWith({ 'a.csv': 'text,label\na,1\n', 'b.jsonl': '{"text":"b","label":0}' })),
    ).toHaveCleanText())
})

describe("with no maxLength, the model's own limit", () => {
  const template = '{% for m in messages %}{{ m.content }}{{ eos_token }}{% endfor %}'
  async function examples(config, model) {
    const definition = readJson(`${SAMPLE}/tokenizer/tokenizer.json`)
    const folder = folderWith({
      'tokenizer.json': definition,
      'tokenizer_config.json': { eos_token: '<|endoftext|>', ...config },
      'config.json': model,
    })
    const chats = conversations([{ prompt: 'the ferry '.repeat(20), completion: 'the tide' }])
    return tokenize(chats, { tokenizer: await loadTokenizer(folder), format: chatTemplate({ template }) })
  }

  test.for([
    [{ model_max_length: 32 }, {}],
    [{ model_max_length: 4096 }, { max_position_embeddings: 32 }],
    [{ model_max_length: 1e30 }, { text_config: { n_positions: 32 } }],
  ])('is 32 by %j and %j', async ([config, model], { task }) => {
    await expect(await examples(config, model)).not.toSurviveTruncation()
    expect(lastReport(task).findings).toMatchObject([
      { code: 'longer-than-model', cases: [{ location: { row: 0, position: 32 } }] },
    ])
  })

  test.each([
    [{ model_max_length: 32 }, { max_position_embeddings: 4096 }],
    [{ model_max_length: 4096 }, { max_position_embeddings: 32, rope_scaling: { factor: 128 } }],
  ])('is 4,096 by %j and %j', async (config, model) => expect(await examples(config, model)).toSurviveTruncation())
})

test('copies of examples keep what the format found, until they are changed', async ({ task }) => {
  const rows = questions([{ question: 'Who?', answer: 'Zed', context: `${'the tide '.repeat(200)}Zed` }])
  const examples = tokenize(rows, { tokenizer, format: retrievalQa({ style: 'short', maxLength: 64 }) })
  const options = { allow: ['truncated-ending', 'prompt-truncated'] } as const
  for (const copy of [(each) => ({ ...each }), structuredClone]) {
    await expect(examples.map((each) => copy(each))).not.toSurviveTruncation(options)
    expect(codesOf(task)).toEqual({ 'answer-cut-from-context': 1 })
  }
  await expect(examples.map((each) => ({ ...each, lossMask: each.lossMask.map(() => 1) }))).toSurviveTruncation(options)
})

describe("users' text stays text", () => {
  test('in the cause of an error', async () => {
    const nasty = 'row\u001b[2J\n::error::x'
    for (const thrown of [new Error(nasty), nasty, new Error('a', { cause: new Error(nasty) })]) {
      const rows = dataset([{ text: 'a' }]).map(() => Promise.reject(thrown))
      const { cause } = await expect(rows)
        .toHaveCleanText()
        .catch((error) => error)
      expect(`${cause.message}${cause.stack}${cause.cause}`.split(/\n::/).join('\u001b')).not.toContain('\u001b')
    }
  })

  test.each(['Anna is ill', 'Anna is ill *', 'Anna is ill '.repeat(50), 'Anna\0'])(
    'under redact, where it was taken for a path (%#)',
    async (text) => {
      const message = await failure(expect(dataset([text])).toHaveCleanText({ redact: true }))
      expect(message).toMatch(/^A path that was given: /)
      expect(message).not.toContain('Anna')
    },
  )

  test("under redact, in a preset's arguments", async () => {
    const options = { tokenizer: editedTokenizer(() => {}), corpus: ['Anna.txt'], redact: true }
    expect(await failure(() => describePretraining(options))).toMatch(
      /^describePretraining: "…" looks like a path(?!.*Anna)/,
    )
  })
})
