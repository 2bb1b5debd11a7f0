import { readFileSync } from 'node:fs'
import { describe, expect, test } from 'vitest'
import { dataset, defineCheck, loadTokenizer } from 'vitest-llm-data'
import { promptSetSuite } from '../../dist/src/suites/prompt-set.js'
import {
  collect,
  DATA,
  editedTokenizer,
  failure,
  fileWith,
  folderWith,
  has,
  jsonLines,
  lastReport,
  python,
  SAMPLE,
} from '../support/index.ts'
import { modelFolder } from '../support/model-folders.ts'
import { checksOf, runSuite } from '../support/run-suite.ts'

const user = (content) => ({ role: 'user', content })
const assistant = (content, more = {}) => ({ role: 'assistant', content, ...more })
const ASKED = [
  'How many legs have three hens and two goats?',
  'A ferry leaves every twenty minutes from six. When does the fourth leave?',
  'What is left of nine loaves after the baker sells four?',
  'Two boats carry five crates each. How many crates cross the bay?',
]
const ROWS = ASKED.map((ask, i) => ({ prompt: [user(ask)], ground_truth: ['14', '7:00', '5', '10'][i] }))
const CHATML = `{% for m in messages %}<{{ m.role }}>{{ m.content }}</end>{% endfor %}{% if add_generation_prompt %}<assistant>{% endif %}`
const TOKENIZER = `${SAMPLE}/tokenizer`

/** Each fault of a suite, as `check code row`. */
async function faultsOf(data, options = {}) {
  const results = await runSuite(promptSetSuite({ data, ...options }))
  return results.flatMap(({ name, reports }) =>
    reports.flatMap(({ findings }) =>
      findings.flatMap(({ code, cases }) =>
        cases.map(({ location }) => `${name} ${code} ${location.line ?? location.row}`),
      ),
    ),
  )
}
const withLast = (row) => [...ROWS, { ...ROWS[0], prompt: [user('Which tide comes after the ebb?')], ...row }]

describe('turns', () => {
  test.for<[string, unknown, string?]>([
    ['a system message', [{ role: 'system', content: 'Be brief.' }, user('Why?')]],
    ['an earlier round', [user('Why?'), assistant('So.'), user('And then?')]],
    ['an open tag', [user('Why?'), assistant('Let me see.\n<think>')]],
    ['a marked prefill', [user('Why?'), assistant('The tide', { prefix: true })]],
    ['an answer', [user('Why?'), assistant('The moon pulls the sea.')], 'ends-with-answer'],
    ['an answer in tags', [user('Why?'), assistant('<answer>14</answer>')], 'ends-with-answer'],
    ['an answer in a fence', [user('Why?'), assistant('```js\n14\n```')], 'ends-with-answer'],
    ['an answer with its stop token', [user('Why?'), assistant('14<eos>')], 'ends-with-answer'],
    ['an empty answer', [user('Why?'), assistant('')], 'empty-message'],
    ['only a system message', [{ role: 'system', content: 'Why?' }], 'role-order'],
    ['no message', [], 'role-order'],
    ['two questions', [user('Why?'), user('How?')], 'role-order'],
    ['an unknown role', [{ role: 'usr', content: 'Why?' }], 'unknown-role'],
    ['a blank question', [user(' ')], 'empty-message'],
    ['null', null, 'empty-message'],
    ['no such key', undefined, 'empty-message'],
  ])('%s', async ([, prompt, code]) => {
    const data = dataset(
      fileWith('a.jsonl', jsonLines(withLast({ prompt, question: 'A copy that no trainer reads?' }))),
    )
    const ofTurns = (await faultsOf(data)).filter((fault) => !fault.startsWith('content'))
    expect(ofTurns).toEqual(code ? [`turns ${code} 5`] : [])
  })

  test('one text that all prompts end with is a prefill, unless it is an answer', async () => {
    const ending = (text) => ROWS.map((row) => ({ ...row, prompt: [...row.prompt, assistant(text)] }))
    expect(await faultsOf(ending('Let me think step by step.'))).toEqual([])
    expect(await faultsOf(ending('14'))).toContain('turns ends-with-answer 0')
  })

  test('damage is found in the prompt and in the ground truth', async () => {
    expect(await faultsOf(withLast({ prompt: [user('Wh\0y?')] }))).toEqual(['text nul-character 4'])
    expect(await faultsOf(withLast({ ground_truth: 'a\ud83d' }))).toEqual(['text lone-surrogate 4'])
  })

  test('only messages must not spell special tokens, as plain text may be rendered already', async () => {
    const options = { tokenizer: TOKENIZER, template: CHATML }
    expect(await faultsOf([{ prompt: 'Why?<|endoftext|>' }], options)).toEqual([])
    expect(await faultsOf([{ prompt: [user('Why?<|endoftext|>')] }], options)).toEqual([
      'turns control-token-in-content 0',
    ])
  })
})

describe('ground truths', () => {
  test.for([
    [''],
    [' \n'],
    [null],
    [undefined],
    [NaN],
    [[]],
    [['']],
    [{ target: [] }],
    ['So it is \\boxed{}'],
    ['Add them.\n#### '],
  ])('%j is empty', async ([ground_truth]) =>
    expect(await faultsOf(withLast({ ground_truth, solution: 'Another column does not stand in.' }))).toContain(
      'groundTruth empty-text 4',
    ),
  )

  test('"None" is what a failed extraction leaves, unless the prompt offers it, and only warns', async () => {
    const rows = ['Why?', 'Name the fault, or say None.'].map((prompt) => ({ prompt, ground_truth: 'None' }))
    expect(await checksOf(promptSetSuite({ data: rows }))).toContain('content passed degenerate-text')
    expect(await checksOf(promptSetSuite({ data: rows.slice(0, 1) }))).toContain('content failed degenerate-text')
  })

  test.for([[0], [false], ['0'], ['[]'], [[0]]])('%j is an answer', async ([ground_truth]) =>
    expect(await faultsOf([{ prompt: 'Why?', ground_truth }])).toEqual([]),
  )

  test.for([
    ['72', 72, true],
    ['72', ' 72.0', true],
    ['100', '100.00', true],
    ['1,000', '$1000', true],
    ['0.5', '\\frac{1}{2}', true],
    ['72', 'Half of 144.\n#### 72', true],
    ['x^{2}', 'It is \\boxed{x^{2}}.', true],
    ['Paris', 'paris.', true],
    [['a', 'b'], ['b', 'a'], true],
    ['72', '73', false],
    ['72', '-72', false],
    ['10', '100', false],
    ['7.2', '72', false],
    ['12345678901234567890', '12345678901234567891', false],
    [{ sum: 1 }, { sum: 2 }, false],
  ])('%j and %j agree: %s', async ([one, other, agree]) => {
    const rows = [one, other].map((answer, id) => ({ id, prompt: `Why?${' '.repeat(id)}`, answer }))
    const found = (await faultsOf(rows)).filter((fault) => !fault.includes('mixed-column-types'))
    expect(found).toEqual([agree ? 'duplicates duplicate 1' : 'groundTruth conflicting-answers 1'])
  })

  test.for<[string, (name: string) => object]>([
    ['a picture in a column', (name) => ({ prompt: [user('<image>Find x.')], images: [{ bytes: Buffer.from(name) }] })],
    [
      'a picture in a part',
      (name) => ({
        prompt: [
          user([
            { type: 'image_url', image_url: { url: `https://example.com/${name}.png` } },
            { type: 'text', text: 'Find x.' },
          ]),
        ],
      }),
    ],
    ['a system message', (name) => ({ prompt: [{ role: 'system', content: name }, user('Find x.')] })],
    ['a passage', (name) => ({ question: 'Who won?', context: name })],
  ])('%s makes another prompt', async ([, make]) => {
    const rows = (...names) => names.map((name, i) => ({ ...make(name), answer: String(i) }))
    expect(await faultsOf(rows('a', 'b'))).toEqual([])
    expect(await faultsOf(rows('a', 'a'))).toEqual(['groundTruth conflicting-answers 1'])
  })

  test('a set without any is skipped, and a file without them beside others fails', async () => {
    const bare = ROWS.map(({ prompt }) => ({ prompt }))
    const judged = ROWS.map(({ prompt }) => ({ prompt, reward_model: { style: 'model', ground_truth: '' } }))
    for (const data of [bare, judged]) expect(await checksOf(promptSetSuite({ data }))).toContain('groundTruth skipped')
    const folder = folderWith({ 'a.jsonl': jsonLines(bare.slice(0, 1)), 'b.jsonl': jsonLines(ROWS.slice(1)) })
    expect(await faultsOf(dataset(folder))).toEqual(['groundTruth empty-text 1'])
  })

  test('rows of code have tests in its place', async () =>
    expect(await faultsOf(withLast({ ground_truth: null, test_cases: ['assert f(1) == 2'] }))).toEqual([]))

  test.for(['[]', '{}', '[ ]'])('tests that are stored as the text %s are none', async (test_cases) => {
    const rows = ['["assert f(1) == 2"]', test_cases].map((tests, i) => ({ prompt: ASKED[i], test_cases: tests }))
    expect(await faultsOf(rows)).toEqual(['groundTruth empty-text 1'])
    expect(await faultsOf(withLast({ ground_truth: null, test_cases }))).toEqual(['groundTruth empty-text 4'])
  })

  test('columns can be named by a path, and a wrong one throws', async () => {
    const data = ['3', ''].map((result, i) => ({ task: { ask: ASKED[i] }, meta: { result } }))
    expect(await faultsOf(data, { prompt: 'task.ask', groundTruth: 'meta.result' })).toEqual([
      'groundTruth empty-text 1',
    ])
    expect(await failure(faultsOf(data, { prompt: 'task.ask', groundTruth: 'meta.results' }))).toContain(
      'Did you mean "meta.result"?',
    )
    expect(await failure(faultsOf(data))).toContain('no column "prompt"')
  })

  test("pandas' CSV of verl's rows is read as they are", async () => {
    const line = (ask, truth) =>
      `"[{'content': '${ask}', 'role': 'user'}]","{'ground_truth': '${truth}', 'style': 'rule'}"\r\n`
    const file = fileWith(
      'a.csv',
      `\ufeffprompt,reward_model\r\n${line('Why?', 1)}${line('How?', '')}${line('Why?', 2)}`,
    )
    expect(await faultsOf(dataset(file))).toEqual(['groundTruth empty-text 3', 'groundTruth conflicting-answers 4'])
  })
})

describe('with a tokenizer', () => {
  const data = [{ prompt: [{ role: 'system', content: 'Be brief.' }, user('Why?')] }]

  test.for([
    ['sound', CHATML, []],
    ['without a generation prompt', CHATML.replace(/\{% if add.*/, ''), ['template generation-prompt-missing 0']],
    [
      'without the system message',
      CHATML.replace('in messages', "in messages if m.role != 'system'"),
      ['template system-message-dropped 0'],
    ],
    [
      'cutting the text',
      CHATML.replace('m.content', "m.content[:2] if m.role == 'user' else m.content"),
      ['template content-dropped 0'],
    ],
    ['refusing', `{{ raise_exception('No.') }}`, ['template template-error 0', 'length template-error 0']],
  ])('a template %s', async ([, template, faults]) =>
    expect(await faultsOf(data, { tokenizer: TOKENIZER, template, maxLength: 500 })).toEqual(faults),
  )

  test("without maxLength the model's limit holds, and without either the test is skipped", async () => {
    const limited = (most) => editedTokenizer((_, config) => (config.model_max_length = most))
    const plain = [{ prompt: ASKED[0] }]
    const { length } = await (await loadTokenizer(TOKENIZER)).encode(ASKED[0]!, { addSpecialTokens: true })
    expect(await faultsOf(plain, { tokenizer: limited(length + 1) })).toEqual([])
    expect(await faultsOf(plain, { tokenizer: limited(length) })).toEqual(['length longer-than-model 0'])
    expect(await checksOf(promptSetSuite({ data: plain, tokenizer: limited(1e30) }))).toEqual(
      expect.arrayContaining(['template skipped', 'length skipped']),
    )
  })

  test('a picture that the template drops, or that is not there, is found', async () => {
    const template = CHATML.replace('{{ m.content }}', '{% for part in m.content %}{{ part.text }}{% endfor %}')
    const row = { prompt: [user([{ type: 'image' }, { type: 'text', text: 'Find x.' }])], images: ['lost.png'] }
    expect(await faultsOf(dataset(fileWith('a.jsonl', jsonLines([row]))), { tokenizer: TOKENIZER, template })).toEqual([
      'turns media-missing 1',
      'template content-dropped 1',
    ])
  })

  test('misuse throws', async () => {
    expect(await failure(() => promptSetSuite({ data, maxLength: 9 }))).toContain(
      'maxLength needs the option tokenizer',
    )
    expect(await failure(faultsOf(data, { tokenizer: TOKENIZER }))).toContain('has no chat template')
    expect(await failure(expect([]).not.toBeSoundPrompts())).toContain('nothing to check')
  })

  test.skipIf(!has.shared)('plain text that starts with BOS gets it twice', async () =>
    expect(
      await faultsOf([{ prompt: '<s>[INST] Why? [/INST]' }, { prompt: 'Why?' }], {
        tokenizer: modelFolder('mistral-v0.1'),
      }),
    ).toEqual(['length double-bos 0']),
  )
})

describe('held-out sets', () => {
  const SUFFIX =
    ' Think it through step by step, check each of your steps twice, and then give the final answer on a line of its own after "####".'
  const framed = (ask) => ({ prompt: [user(ask + SUFFIX)], ground_truth: '1' })
  const data = [...ASKED, 'What is 17 times 23?'].map(framed)
  const OTHERS = [
    'Which of seven bells rings last at dusk?',
    'How far does a gull fly in one hour?',
    'Who keeps the harbour light?',
  ]

  test.for([1, 2, 3])('an instruction that %i held-out rows share is no leak', async (count) =>
    expect(await faultsOf(data, { heldOut: OTHERS.slice(0, count).map(framed) })).toEqual([]),
  )

  test.for<[string, (ask: string) => unknown]>([
    ['the same shape', framed],
    ['bare questions', (question) => ({ question, answer: '1' })],
    ['problems', (problem) => ({ problem, solution: 'One.' })],
    [
      'chats with another instruction',
      (ask) => ({ messages: [user(`Solve this and put the result in a box, please: ${ask}`), assistant('1')] }),
    ],
    ['lines', (ask) => ask],
  ])('a leak is found in %s', async ([, shape]) => {
    for (const [row, ask] of [
      [1, ASKED[1]],
      [4, 'What is 17 times 23?'],
    ] as const) {
      for (const others of [OTHERS, [...OTHERS, ...OTHERS.map((each) => `${each} And ${each}`)]]) {
        const found = await faultsOf(data, { heldOut: { test: [...others, ask!].map(shape) } })
        expect(found.filter((fault) => !fault.includes('template-overlap'))).toEqual([
          `contamination contamination ${row}`,
        ])
      }
    }
  })

  test('rows that can be read only once are enough', async () =>
    expect(await faultsOf(data.values(), { heldOut: [{ question: ASKED[2] }].values() })).toEqual([
      'contamination contamination 2',
    ]))

  test('the same words leak only with the same picture', async () => {
    const row = (name) => ({
      prompt: [user('<image>Find the length of side x.')],
      images: [{ bytes: Buffer.from(name) }],
      answer: name,
    })
    expect(await faultsOf([row('a'), row('b')], { heldOut: [row('c'), row('b')] })).toEqual([
      'contamination contamination 1',
    ])
  })
})

test('groupBy and also see the columns of the row', async () => {
  const short = defineCheck<{ groundTruth: string; info: { set: string } }, 'long-truth'>({
    name: 'short answers',
    faults: { 'long-truth': { cause: 'It is long.', fix: 'Cut it.' } },
    visit(row, flag) {
      if (row.groundTruth.length > 2 && row.info.set === 'b') flag('long-truth')
    },
  })
  const data = withLast({ ground_truth: '' }).map((row, i) => ({ ...row, info: { set: i === 0 ? 'a' : 'b' } }))
  const results = await runSuite(promptSetSuite({ data, groupBy: 'info.set', also: [short] }))
  const figuresOf = (check) => results.find(({ name }) => name === check)!.reports[0]!.groups!.groups[0]
  expect(figuresOf('groundTruth')).toEqual({ name: 'b', figures: { rows: 4, 'empty-text': 1 } })
  expect(figuresOf('also')).toEqual({ name: 'b', figures: { rows: 4, 'long-truth': 1 } })
})

describe.skipIf(!has.shared)('on real sets', () => {
  const VERL = `${DATA}/formats/hf-datasets/gsm8k-test.parquet`

  test.for([VERL, `${DATA}/shapes/rl-prompts.jsonl`])('%s is sound', async (path) => {
    const suite = promptSetSuite({ data: dataset(path), tokenizer: `${DATA}/tokenizers/smollm2`, maxLength: 512 })
    expect((await checksOf(suite)).filter((line) => !line.endsWith(' passed'))).toEqual([])
  })

  test("every prompt of verl's set is found among GSM8K's bare problems", async () => {
    const heldOut = dataset(`${DATA}/formats/hf-datasets/gsm8k-test`).take(200)
    const results = await runSuite(promptSetSuite({ data: dataset(VERL).take(200), heldOut }))
    expect(results.at(-1)!.reports[0]!.metrics.contaminated).toBe(200)
  })

  test.skipIf(!has.slow || !has.python)(
    'lengths are those of transformers, to the token',
    { timeout: 120_000 },
    async ({ task }) => {
      const asked = (await collect(dataset(VERL).take(8))).map(({ prompt }) => prompt)
      const prompts = [
        ...asked,
        [{ role: 'system', content: 'Sei kurz. 😀' }, user('Why?'), assistant('So.'), user('그리고?')],
        'Plain text.',
      ]
      const jinja = (name) => readFileSync(`${DATA}/templates/trl/${name}.jinja`, 'utf8')
      const folders = [
        modelFolder('smollm2'),
        modelFolder('smollm2', { config: { chat_template: jinja('qwen3') } }),
        modelFolder('mistral-v0.1', { config: { chat_template: `{{ bos_token }}${jinja('phi3')}` } }),
      ]
      const expected = await python(
        `from transformers import AutoTokenizer
def count(t, p):
    return len(t(p)["input_ids"] if isinstance(p, str) else t.apply_chat_template(p, add_generation_prompt=True, return_dict=False))
result = [[count(t, p) for p in data["prompts"]] for t in map(AutoTokenizer.from_pretrained, data["folders"])]`,
        { folders, prompts },
      )
      for (const [i, folder] of folders.entries()) {
        const tokenizer = await loadTokenizer(folder)
        for (const [k, prompt] of prompts.entries()) {
          await expect([{ prompt }]).toBeSoundPrompts({ tokenizer, maxLength: expected[i][k] })
          await expect([{ prompt }]).not.toBeSoundPrompts({ tokenizer, maxLength: expected[i][k] - 1 })
          expect(lastReport(task).findings.map(({ code }) => code)).toEqual(['prompt-truncated'])
        }
      }
    },
  )
})
