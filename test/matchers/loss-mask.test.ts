import { readdirSync, readFileSync } from 'node:fs'
import { describe, expect, test } from 'vitest'
import { batches, chatTemplate, collate, conversations, loadTokenizer, tokenize } from 'vitest-llm-data'
import { codesOf, collect, DATA, errorCodesOf, failure, has, lastReport, python, SAMPLE } from '../support/index.ts'

const X = -100
const IDS = { padId: 0, bosId: 1, eosId: 2 }
const firstCase = (task) => lastReport(task).findings.map(({ code, cases }) => [code, cases[0].location.position])

describe('without a template', () => {
  test.for([
    [
      'stop-token-not-trained',
      2,
      { input_ids: [[40, 41, 2, 2]], attention_mask: [[1, 1, 1, 0]], labels: [[40, 41, X, X]] },
      {},
    ],
    ['stop-token-not-trained', 2, { input_ids: [[40, 41, 2, 2]], labels: [[40, 41, X, X]] }, { eosId: 2 }],
    [
      'stop-token-not-trained',
      3,
      { tokens: [[1, 40, 41, 2]], labels: [[40, 41, 2, 0]], loss_mask: [[0, 1, 0, 0]] },
      IDS,
    ],
    ['padding-in-loss', 2, { input_ids: [[40, 2, 0, 0]], attention_mask: [[1, 1, 0, 0]], labels: [[40, 2, 0, 0]] }, {}],
    ['padding-in-loss', 2, { input_ids: [[40, 2, 0, 0]], labels: [[40, 2, 0, 0]] }, IDS],
    ['no-trained-tokens', 1, { input_ids: [[40, 41]], labels: [[40, X]] }, {}],
    ['double-bos', 1, { input_ids: [[1, 1, 40, 2]], labels: [[X, X, 40, 2]] }, IDS],
  ] as const)('%s at position %i', async ([code, position, batch, options], { task }) => {
    await expect(batch).not.toHaveSoundLossMask(options)
    expect(firstCase(task)).toEqual([[code, position]])
    expect(lastReport(task).notes[0]).toContain('There is no chat template')
  })

  test.each([
    [
      'pad is EOS, masked by position',
      { input_ids: [[40, 41, 2, 2]], attention_mask: [[1, 1, 1, 0]], labels: [[40, 41, 2, X]] },
      { eosId: 2 },
    ],
    ['0 is an ordinary token', { input_ids: [[40, 0, 0, 2]], labels: [[40, 0, 0, 2]] }, IDS],
    ['0 ends a row that is attended', { input_ids: [[40, 0]], attention_mask: [[1, 1]], labels: [[40, 0]] }, IDS],
    ['one BOS for each packed document', { input_ids: [[1, 40, 2, 1, 50, 2]], labels: [[X, 40, 2, X, 50, 2]] }, IDS],
    [
      'left padding where pad is BOS',
      { input_ids: [[1, 1, 1, 40, 2]], attention_mask: [[0, 0, 1, 1, 1]], labels: [[X, X, X, 40, 2]] },
      { ...IDS, padId: 1 },
    ],
    ['labels shifted before padding', { x: [[1, 40, 41, 0]], y: [[X, 41, 2, X]] }, IDS],
    [
      'a mask against shifted labels',
      { tokens: [[1, 40, 41, 2]], labels: [[40, 41, 2, 0]], loss_mask: [[0, 1, 1, 0]] },
      IDS,
    ],
  ])('quiet: %s', (_, batch, options) => expect(batch).toHaveSoundLossMask({ ...options, strict: true }))

  test("the matcher's pad id wins over that of the batches", async ({ task }) => {
    const padded = batches({ input_ids: [[40, 2, 9, 9]], labels: [[40, 2, 9, 9]] }, { padId: 0 })
    await expect(padded).toHaveSoundLossMask({ eosId: 2 })
    await expect(padded).not.toHaveSoundLossMask({ eosId: 2, padId: 9 })
    expect(errorCodesOf(task)).toEqual(['padding-in-loss'])
  })

  test('a batch that says nothing about its loss throws', async () => {
    expect(await failure(expect({ input_ids: [[1, 2]] }).not.toHaveSoundLossMask())).toContain(
      'neither labels nor a loss mask',
    )
  })
})

describe("with a template, on a trainer's own batch", async () => {
  const tokenizer = await loadTokenizer(`${SAMPLE}/tokenizer`, { addTokens: ['<u>', '<a>', '<end>'] })
  const template =
    "{% for m in messages %}{{ '<a>' if m.role == 'assistant' else '<u>' }}\n{{ m.content }}<end>\n{% endfor %}{% if add_generation_prompt %}<a>\n{% endif %}"

  /** What stands between stars is trained. */
  async function batchOf(...documents) {
    const [input_ids, labels, position_ids]: number[][] = [[], [], []]
    for (const document of documents) {
      let position = 0
      for (const [i, text] of document.split('*').entries()) {
        for (const id of await tokenizer.encode(text)) {
          input_ids!.push(id)
          labels!.push(i % 2 === 1 ? id : X)
          position_ids!.push(position++)
        }
      }
    }
    return { input_ids: [input_ids], labels: [labels], position_ids: [position_ids] }
  }

  test.for([
    ['<u>\nthe tide<end>\n<a>\n*is in<end>*\n', {}],
    ['<u>\nthe tide<end>\n<a>*\nis in<end>\n*', {}],
    ['<u>\nthe tide<end>\n*<a>\nis in<end>\n<|endoftext|>*', {}],
    ['*the end of an answer<end>*\n<u>\nand<end>\n<a>\n*so on<end>*\n', {}],
    ['<u>\na<end>\n<a>\nis in<end>\n<u>\nb<end>\n<a>\n*is out<end>*\n', { trainOn: 'last' }],
    ['*<u>\nthe tide<end>\n<a>\nis in<end>\n*', { trainOn: 'all' }],
  ] as const)('quiet on %j', async ([text, options]) => {
    await expect(await batchOf(text)).toHaveSoundLossMask({ tokenizer, template, strict: true, ...options })
  })

  test.for([
    ['<u>\nthe tide<end>\n<a>\n*is cut off', 'truncated-ending'],
    ['*<u>\nthe tide<end>\n<a>\nis in<end>\n*', 'prompt-in-loss'],
    ['<u>\na<end>\n<a>\nis in<end>\n<u>\nb<end>\n<a>\n*is out<end>*\n', 'answer-not-trained'],
    ['<u>\nthe tide<end>\n<a>\n*is in*<end>\n', 'stop-token-not-trained'],
    ['<u>\nthe tide<end>\n<a>\nis* in the<end>\n*', 'loss-mask-off-by-one'],
    ['<u>\nthe tide<end>\n<a>*\nis in*<end>\n', 'loss-mask-off-by-one'],
    ['<u>\nthe tide<end>\n<a>\na*<end>\n*', 'loss-mask-off-by-one'],
    ['<u>\nthe tide<end>\n<a>\na*<end>*', 'answer-not-trained'],
  ])('%j is %s', async ([text, code], { task }) => {
    await expect(await batchOf(text)).not.toHaveSoundLossMask({ tokenizer, template })
    expect(codesOf(task)).toEqual({ [code!]: 1 })
  })

  // As Mistral Nemo's does, with which TRL trains on the question.
  test('a template that writes the system text only into a prompt is named as the cause', async ({ task }) => {
    const moving =
      "{% for m in messages[1:] %}<u>{{ messages[0].content if loop.last and m.role == 'user' }}{{ m.content }}<end>{% endfor %}"
    const messages = ['system', 'user', 'assistant'].map((role, i) => ({
      role,
      content: ['Be brief.', 'the tide', 'is in'][i],
    }))
    const examples = tokenize([{ messages }], {
      tokenizer,
      format: chatTemplate({ template: moving, trainOn: 'completion' }),
    })
    await expect(examples).not.toHaveSoundLossMask()
    expect(lastReport(task).findings).toMatchObject([
      {
        code: 'prompt-in-loss',
        cause: expect.stringContaining('once an answer follows'),
        cases: [{ location: { position: 1 } }],
      },
    ])
  })

  test.for([
    ['is cut off in the middle of it', 'truncated-ending'],
    ['is', 'stop-token-not-trained'],
  ])('a packed answer without its end, %j, does not run on into the next', async ([answer, code], { task }) => {
    await expect(
      await batchOf(`<u>\na<end>\n<a>\n*${answer}`, '<u>\nthe tide<end>\n<a>\n*is in<end>*\n'),
    ).not.toHaveSoundLossMask({ tokenizer, template })
    expect(codesOf(task)).toEqual({ [code]: 1 })
  })

  test('an answer that ends before its padding, without a stop token, is found', async ({ task }) => {
    const { input_ids, labels } = await batchOf('<u>\nthe tide<end>\n<a>\n*is in*<|pad|>')
    await expect({ input_ids, labels }).not.toHaveSoundLossMask({ tokenizer, template })
    expect(codesOf(task)).toEqual({ 'stop-token-not-trained': 1 })
  })

  test("the matcher's trainOn wins over the format's", async ({ task }) => {
    const messages = ['user', 'assistant', 'user', 'assistant'].map((role) => ({ role, content: 'the tide' }))
    const examples = tokenize([{ messages }], { tokenizer, format: chatTemplate({ template, trainOn: 'last' }) })
    await expect(examples).toHaveSoundLossMask()
    await expect(examples).not.toHaveSoundLossMask({ trainOn: 'assistant' })
    expect(codesOf(task)).toEqual({ 'answer-not-trained': 1 })
  })

  test('rows of another template fail', async ({ task }) => {
    await expect(await batchOf('User: the tide\nBot:* is in<|endoftext|>*')).not.toHaveSoundLossMask({
      tokenizer,
      template,
    })
    expect(codesOf(task)).toEqual({ 'turns-not-found': 1 })
  })
})

describe.skipIf(!has.slow)("on transformers' masks for TRL's training templates", async () => {
  const folder = `${DATA}/templates/trl`
  const names = has.shared ? readdirSync(folder).filter((name) => name.endsWith('_training.jinja')) : []
  const markers = [
    ...new Set(
      names.flatMap((name) => readFileSync(`${folder}/${name}`, 'utf8').match(/<\|\w+\|>|<sop>|\[gMASK\]/g) ?? []),
    ),
  ]
  const made = has.slow
    ? await python(
        `from transformers import AutoTokenizer
root, names, markers = data
t = AutoTokenizer.from_pretrained(root + "/tokenizers/smollm2")
t.add_tokens(markers, special_tokens=True)
rows = [json.loads(line) for line in open(root + "/chat/tulu3-sft-sample.jsonl")][:25]
rows += [json.loads(line) for line in open(root + "/chat/toy_chat_fine_tuning.jsonl")][:3]
def made(name, row):
    out = t.apply_chat_template(row["messages"], chat_template=open(root + "/templates/trl/" + name).read(), return_dict=True, return_assistant_tokens_mask=True)
    return {"input_ids": out["input_ids"], "labels": [i if m else -100 for i, m in zip(out["input_ids"], out["assistant_masks"])]}
result = {name: [made(name, row) for row in rows] for name in names}`,
        [DATA, names, markers],
      )
    : {}
  const tokenizer = await loadTokenizer(has.shared ? `${DATA}/tokenizers/smollm2` : `${SAMPLE}/tokenizer`, {
    addTokens: markers,
  })

  test.for(names)('%s is sound, and faults planted in it are found', async (name, { task }) => {
    const options = { tokenizer, template: `${folder}/${name.replace('_training', '')}` }
    await expect(made[name]).toHaveSoundLossMask({ ...options, strict: true })
    expect(lastReport(task).metrics.rowsWithoutTurns).toBe(0)

    const { input_ids, labels } = made[name][7]
    const lastTrained = labels.findLastIndex((label) => label !== X)
    const inPrompt = labels.findIndex((label) => label !== X) - 8
    for (const [code, position, label] of [
      ['answer-not-trained', lastTrained - 6, X],
      ['prompt-in-loss', inPrompt, input_ids[inPrompt]],
    ]) {
      await expect(made[name].with(7, { input_ids, labels: labels.with(position, label) })).not.toHaveSoundLossMask(
        options,
      )
      expect(lastReport(task).findings).toMatchObject([
        { code, count: 1, cases: [{ location: { batch: 7, position } }] },
      ])
    }
  })
})

const TOOL_USE = {
  tools: [
    {
      type: 'function',
      function: {
        name: 'weather',
        description: 'Looks outside.',
        parameters: { type: 'object', properties: { city: { type: 'string' } } },
      },
    },
  ],
  messages: [
    { role: 'user', content: 'Is it raining in Oslo?' },
    {
      role: 'assistant',
      content: '',
      tool_calls: [{ id: 'call00002', type: 'function', function: { name: 'weather', arguments: { city: 'Oslo' } } }],
    },
    { role: 'tool', name: 'weather', tool_call_id: 'call00002', content: 'sunny and dry' },
    { role: 'assistant', content: 'No, the sun is out.' },
    { role: 'user', content: 'Thank you.' },
    { role: 'assistant', content: 'Enjoy it.' },
  ],
}

test.skipIf(!has.shared)('the turns of every other real template are found in bare batches', async ({ task }) => {
  const templates = readdirSync(`${DATA}/templates/llama.cpp`).map((name) => `${DATA}/templates/llama.cpp/${name}`)
  const markers = templates.flatMap(
    (path) => readFileSync(path, 'utf8').match(/<\|\w+\|>|<｜[^｜]+｜>|<seed:\w+>|\[\/?[A-Z_]+\]/g) ?? [],
  )
  const tokenizer = await loadTokenizer(`${DATA}/tokenizers/smollm2`, {
    addTokens: [...new Set(markers), '<s>', '</s>'],
    bos: '<s>',
    eos: '</s>',
  })
  const rows = conversations(`${DATA}/chat/tulu3-sft-sample.jsonl`).take(40)
  for (const template of templates) {
    // Copies, which no longer know the examples behind them.
    const bare = await collect(
      collate(tokenize(rows, { tokenizer, format: chatTemplate({ template }) })).map((batch) => ({ ...batch })),
    )
    await expect(bare, template).toHaveSoundLossMask({ tokenizer, template, strict: true })
    expect(lastReport(task).metrics.rowsWithoutTurns, template).toBe(0)

    // RWKV's has no tools.
    if (template.includes('rwkv')) continue
    const [used] = await collect(collate(tokenize([TOOL_USE], { tokenizer, format: chatTemplate({ template }) })))
    if (used) await expect({ ...used }, template).toHaveSoundLossMask({ tokenizer, template, strict: true })
  }
})

test('tokens that share a character are shown as that character', async () => {
  const bytes = await loadTokenizer(`${SAMPLE}/tokenizer`)
  const ids = await bytes.encode('🦉')
  expect(ids).toHaveLength(4)
  const batch = { input_ids: [[...ids, bytes.special.eos]], labels: [[...ids, -100]] }
  expect(await failure(expect(batch).toHaveSoundLossMask({ tokenizer: bytes }))).toContain('⟦"🦉"⟧ →')
})
