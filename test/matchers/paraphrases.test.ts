import { beforeEach, describe, expect, test, vi } from 'vitest'
import { dataset, loadTokenizer } from 'vitest-llm-data'
import { toHaveNoDuplicates } from '../../dist/src/checks/duplicates/check.js'
import { numbersIn } from '../../dist/src/checks/paraphrases/particulars.js'
import { createContext, Twins } from '../../dist/src/core/context.js'
import { invoke, runCheck } from '../../dist/src/run/check.js'
import { datasetSuite } from '../../dist/src/suites/dataset.js'
import { startHub } from '../support/hub-server.ts'
import { codesOf, failure, fileWith, folderWith, has, jsonLines, lastReport, SAMPLE } from '../support/index.ts'
import { ONNX_ENV } from '../support/onnx.ts'
import { checksOf } from '../support/run-suite.ts'
import { wordModel } from '../support/sentence-model.ts'

const HELD = [
  'Which river flows through the largest city of Egypt?',
  'A baker sells 12 loaves daily for 3 dollars each. What does he earn in 5 days?',
  'Who painted the ceiling of the famous chapel in Rome?',
  'Why do leaves change colour during autumn?',
]
const RIVER = 'Through the biggest town of Egypt, which stream runs?'
const BAKER = 'Over five days, what does a baker make who vends twelve breads daily at $3 each?'
const OTHER_NUMBERS = BAKER.replace('five', '9').replace('twelve', '40')
const OTHER_KIND = 'When was the ceiling of the renowned chapel in Rome decorated?'
const SOUND = [
  'Name three mammals that lay eggs.',
  'Translate this poem into modern French.',
  'Explain how vaccines work.',
]
const TEMPLATE =
  'Consider every aspect carefully, reason slowly, explain thoroughly and finish with your final verdict.'
const PAGE = 'Gardening rewards patience. Seedlings want light, water and shelter. '.repeat(13)
const SYNONYMS = {
  largest: 'biggest',
  city: 'town',
  river: 'stream',
  flows: 'runs',
  sells: 'vends',
  loaves: 'breads',
  earn: 'make',
  famous: 'renowned',
  painted: 'decorated',
}
const FILES = wordModel([...HELD, RIVER, BAKER, OTHER_NUMBERS, OTHER_KIND, ...SOUND, TEMPLATE, PAGE], SYNONYMS)
const embeddings = folderWith(FILES)
const asked = (questions) => questions.map((question) => ({ question }))
const held = asked(HELD)
const chat = (...turns) => ({
  messages: [
    { role: 'system', content: TEMPLATE },
    ...turns.map((content, i) => ({ role: i % 2 ? 'assistant' : 'user', content })),
  ],
})
const rowsFlagged = (task) =>
  lastReport(task).findings.flatMap(({ cases }) => cases.map(({ location }) => location.row))

test('numbers are read in digits and in words', () => {
  const text = 'Twenty-five cats, two hundred dogs, $1,200.50, $.75, a third, twice, the 8th, one and 3 million'
  expect([...numbersIn(text)]).toEqual([25, 200, 1200.5, 75, 3, 2, 8, 3e6])
})

test('a missing package says what to install, before any download', async () => {
  const { hub } = await startHub(FILES)
  vi.stubEnv('NODE_PATH', undefined)
  expect(await failure(expect(held).toHaveNoDuplicates({ embeddings: 'org/name' }))).toContain(
    'npm install --save-dev @huggingface/transformers',
  )
  expect(hub.requests).toEqual([])
})

test.for([
  [true, "embeddings must be a model's name or folder or { model }"],
  [{ similarity: 0.8 }, 'the option model is required'],
  [{ model: 'a', similarity: 80 }, 'similarity must be a number above 0 and under 1'],
])('misuse: %j', async ([given, message]) => {
  expect(await failure(expect(held).toBeDisjointFrom(held, { embeddings: given as never }))).toContain(message)
})

describe.skipIf(!has.transformersJs)('with a model', () => {
  beforeEach(() => void vi.stubEnv('NODE_PATH', ONNX_ENV.NODE_PATH))

  test('a paraphrase is a leak, but not a question with other numbers or of another kind', async ({ task }) => {
    const train = dataset(
      fileWith('train.jsonl', jsonLines(asked([...SOUND, RIVER, OTHER_NUMBERS, OTHER_KIND, BAKER]))),
    )
    await expect(train).toBeDisjointFrom(held)
    const message = await failure(expect(train).toBeDisjointFrom(held, { embeddings }))
    expect(codesOf(task)).toEqual({ contamination: 2 })
    expect(message).toMatch(/train.jsonl:4.*a paraphrase of row 0 of the other side, with similarity 0\.9/)
    expect(message).toMatch(/train.jsonl:7.*a paraphrase of row 1 /)
    for (const text of [RIVER, HELD[0]]) expect(message).toContain(text)
  })

  test('the subject may be the smaller side, and a row counts once', async ({ task }) => {
    const rows = asked([RIVER, SOUND[0], RIVER, HELD[3]])
    await expect(rows).not.toBeDisjointFrom([...held, { question: PAGE }], { embeddings })
    expect(rowsFlagged(task)).toEqual([0, 2, 3])
    expect(codesOf(task)).toEqual({ contamination: 3 })
  })

  test('in a chat, a later turn or a long page', async ({ task }) => {
    const rows = [
      chat(RIVER, PAGE),
      chat(SOUND[0], PAGE),
      chat(SOUND[1], PAGE, RIVER, 'Yes'),
      { text: `${PAGE}\n\n${BAKER}` },
    ]
    await expect(rows).not.toBeDisjointFrom(held, { embeddings })
    expect(rowsFlagged(task)).toEqual([0, 2, 3])
  })

  test('an instruction on both sides is no leak, and hides none', async ({ task }) => {
    const framed = (questions) => asked(questions.map((question) => `${TEMPLATE} ${question}`))
    await expect(framed([...SOUND, RIVER, OTHER_NUMBERS])).not.toBeDisjointFrom(framed(HELD), { embeddings })
    expect(rowsFlagged(task)).toEqual([3])
  })

  test('with another short answer, a question must be nearly the same', async ({ task }) => {
    const question = 'Why do leaves change colour during gardening?'
    const rows = ['Less light', 'less chlorophyll is made'].map((answer) => ({ question, answer }))
    const other = [{ question: HELD[3], answer: ['Less chlorophyll', 'Cold'] }]
    await expect(rows).not.toBeDisjointFrom(other, { embeddings: { model: embeddings, similarity: 0.5 } })
    expect(rowsFlagged(task)).toEqual([1])
  })

  test('one question about two passages is two', async ({ task }) => {
    const rows = [TEMPLATE, 'Seedlings want shelter, water, light'].map((context) => ({ question: RIVER, context }))
    const other = [{ question: HELD[0], context: 'Water, light and shelter: seedlings want them' }]
    await expect(rows).not.toBeDisjointFrom(other, { embeddings })
    expect(rowsFlagged(task)).toEqual([1])
  })

  test('duplicates: the later row counts once, with its twin, unless its answer is another', async () => {
    const rows = [
      { question: HELD[0], answer: 'The Nile', topic: 'a' },
      { question: HELD[1], answer: '180', topic: 'a' },
      { question: RIVER, answer: 'Nile', topic: 'b' },
      { question: BAKER, answer: PAGE, topic: 'a' },
      { question: `${HELD[1]}!`, answer: '180', topic: 'a' },
    ]
    const call = invoke(toHaveNoDuplicates, rows, { embeddings, similarity: 0.8, groupBy: 'topic' })
    const twins = new Twins()
    const { report } = await runCheck(call, { ...createContext(), twins })
    expect(report.metrics).toMatchObject({ nearDuplicates: 1, paraphrases: 1 })
    expect(report.findings[1]!.cases).toMatchObject([{ location: { row: 2 }, note: expect.stringContaining('row 0') }])
    expect(report.groups!.groups[1]).toEqual({ name: 'b', figures: { rows: 1, 'near-duplicate': 1 } })
    expect(twins.get('near-duplicate')).toContainEqual([{ row: 2 }, { row: 0 }])
  })

  test('a twin is found among thousands of rows', async ({ task }) => {
    const words = Array.from(
      { length: 3000 },
      (_, i) => `word${i.toString(26).replace(/\d/g, (d) => 'qrstuvwxyz'[d]!)}`,
    )
    const rows = asked(
      Array.from({ length: 2200 }, (_, i) =>
        [1, 7, 11, 13, 17, 19].map((step) => words[(i * step + step * step) % 3000]).join(' '),
      ),
    )
    rows.splice(2100, 0, { question: HELD[0] })
    rows.push({ question: RIVER })
    const model = folderWith(wordModel([...words, HELD[0]!, RIVER], SYNONYMS))
    await expect(rows).not.toHaveNoDuplicates({ embeddings: { model, similarity: 0.9 } })
    expect(lastReport(task).findings[0].cases).toMatchObject([
      { location: { row: 2201 }, note: expect.stringContaining('row 2100') },
    ])
  })

  test("the model's own pooling holds, unless the option names another", async ({ task }) => {
    // The first token's vector is the same in every text of this model.
    const model = folderWith({
      ...FILES,
      '1_Pooling/config.json': { pooling_mode_cls_token: true, pooling_mode_mean_tokens: false },
    })
    await expect(asked(SOUND)).not.toHaveNoDuplicates({ embeddings: { model, similarity: 0.9 } })
    expect(codesOf(task)).toEqual({ 'near-duplicate': 2 })
    await expect(asked(SOUND)).toHaveNoDuplicates({ embeddings: { model, similarity: 0.9, pooling: 'mean' } })
  })

  test("a preset fetches the model by its name, with the Hub's settings, and then runs offline", async () => {
    const { hub } = await startHub(FILES)
    vi.stubEnv('HF_TOKEN', 'for-tests')
    const checks = { contamination: { embeddings: 'org/name' } }
    const results = () => checksOf(datasetSuite({ data: asked([...SOUND, RIVER]), heldOut: held, checks }))
    expect(await results()).toContain('contamination failed contamination')
    expect(new Set(hub.requests.map(({ authorization }) => authorization))).toEqual(new Set(['Bearer for-tests']))
    const asks = hub.requests.length
    vi.stubEnv('HF_HUB_OFFLINE', '1')
    expect(await results()).toContain('contamination failed contamination')
    expect(hub.requests).toHaveLength(asks)
  })

  test('token ids are decoded first', async ({ task }) => {
    const tokenizer = await loadTokenizer(`${SAMPLE}/tokenizer`)
    const idsOf = async (text) => [{ input_ids: Array.from(await tokenizer.encode(text)) }]
    const [own, other] = [await idsOf(RIVER), await idsOf(HELD[0])]
    await expect(own).not.toBeDisjointFrom(other, { embeddings, tokenizer })
    expect(codesOf(task)).toEqual({ contamination: 1 })
    expect(await failure(expect(own).toBeDisjointFrom(other, { embeddings }))).toContain('Give the { tokenizer }')
  })

  test('a timeout stops it', async () => {
    const stop = new AbortController()
    const context = createContext(stop.signal)
    const progress = new Proxy(context.progress, {
      set: (_, key, value) => (key === 'stage' && value === 'embedding' && stop.abort(new Error('timed out')), true),
    })
    const call = invoke(toHaveNoDuplicates, held, { embeddings })
    expect(await failure(runCheck(call, { ...context, progress }))).toBe('timed out')
  })

  test.skipIf(!has.slow)('it refuses more rows than it holds, before it embeds any', async () => {
    function* endless() {
      for (let i = 0; ; i++) yield { question: `Is ${i} less than ${i + 1}?` }
    }
    expect(await failure(expect(endless).toHaveNoDuplicates({ embeddings }))).toContain('holds up to 100,000 texts')
  })

  test.for<[string, unknown, string]>([
    ['cannot read the script', ['이 문장은 한국어로 쓰여 있어서 읽을 수 없습니다'], embeddings],
    ['no row of an array has one', [{ label: 'yes' }, { label: 'no' }], embeddings],
    ['The model has no config.json', held, folderWith({ 'model.onnx': FILES['onnx/model.onnx'] })],
    [
      'cannot run this model',
      held,
      folderWith({ ...FILES, 'onnx/model.onnx': FILES['onnx/model.onnx'].subarray(0, 999) }),
    ],
  ])('it refuses: %s', async ([message, rows, model]) => {
    expect(await failure(expect(rows as object[]).toHaveNoDuplicates({ embeddings: model }))).toContain(message)
  })
})
