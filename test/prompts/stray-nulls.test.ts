import { beforeAll, describe, expect, test } from 'vitest'
import { chatTemplate, conversations, loadTokenizer, preferencePairs, tokenize } from 'vitest-llm-data'
import { codesOf, collect, DATA, failure, folderWith, has, lastReport, python, SAMPLE } from '../support/index.ts'

const tool = (name, properties) => ({
  type: 'function',
  function: { name, description: 'Looks it up.', parameters: { type: 'object', properties } },
})
const TIDE = tool('tide', { port: { type: 'string' } })
const FERRY = tool('ferry', { island: { type: 'string' } })
const calling = (declared, values) => ({
  tools: [declared],
  messages: [
    { role: 'user', content: 'When?' },
    {
      role: 'assistant',
      content: '',
      tool_calls: [{ type: 'function', function: { name: declared.function.name, arguments: values } }],
    },
    { role: 'tool', content: '06:10' },
    { role: 'assistant', content: 'At ten past six.' },
  ],
})
const TWO_TOOLS = [calling(TIDE, { port: 'Oban' }), calling(FERRY, { island: 'Mull' })]
const NULLABLE = tool('tide', { port: { type: 'string', nullable: true } })
const saying = (content) => ({
  messages: [
    { role: 'user', content },
    { role: 'assistant', content: [{ type: 'text', text: 'A buoy.' }] },
  ],
})
const SETS = {
  twoTools: TWO_TOOLS,
  oneTool: [calling(TIDE, { port: 'Oban' }), calling(TIDE, { port: 'Leith' })],
  nullable: [calling(NULLABLE, { port: 'Oban' }), calling(NULLABLE, { port: null })],
  meant: [calling(TIDE, { port: null }), TWO_TOOLS[1]],
  parts: [
    saying([
      { type: 'image', image: 'a.png' },
      { type: 'text', text: 'What is it?' },
    ]),
    saying([{ type: 'text', text: 'And this?' }]),
  ],
}

const WRITE = `
import torch  # First, or pyarrow loads a C++ library that is too old for it.
import pyarrow as pa, pyarrow.parquet as pq
from datasets import Dataset, load_dataset
from transformers import AutoTokenizer
from trl.trainer.utils import remove_none_values
folder, result = data['folder'], {}
tokenizer = AutoTokenizer.from_pretrained(data['tokenizer'])
for name, rows in data['sets'].items():
    table = pa.Table.from_pylist(rows)
    pq.write_table(table, f'{folder}/{name}.parquet')
    Dataset(table).save_to_disk(f'{folder}/{name}.saved')
    Dataset(table).to_json(f'{folder}/{name}.jsonl')
    as_json = Dataset.from_list(rows, on_mixed_types='use_json')
    as_json.to_parquet(f'{folder}/{name}.json.parquet')
    as_json.save_to_disk(f'{folder}/{name}.json.saved')
stored = load_dataset('parquet', data_files=f'{folder}/twoTools.parquet', cache_dir=f'{folder}/cache')['train']
Dataset.from_list([remove_none_values(row) for row in stored], on_mixed_types='use_json').to_parquet(f'{folder}/mended.parquet')
pairs = [{'prompt': row['messages'][:1], 'chosen': row['messages'][1:2], 'rejected': [{'role': 'assistant', 'content': 'No.'}]} for row in data['sets']['twoTools']]
pq.write_table(pa.Table.from_pylist(pairs), f'{folder}/pairs.parquet')
for name in ['twoTools.parquet', 'twoTools.json.parquet', 'meant.json.parquet']:
    rows = load_dataset('parquet', data_files=f'{folder}/{name}', cache_dir=f'{folder}/cache')['train']
    result[name] = [tokenizer.apply_chat_template(row['messages'], tools=row['tools'], chat_template=open(data['template']).read(), tokenize=False) for row in rows]`

const load = () => loadTokenizer(`${SAMPLE}/tokenizer`, { addTokens: ['<|im_end|>'], eos: '<|im_end|>' })

describe.runIf(has.slow)('nulls that a table adds', () => {
  const folder = folderWith()
  const template = `${DATA}/templates/trl/qwen2_5.jinja`
  let tokenizer, expected
  beforeAll(async () => {
    tokenizer = await load()
    expected = await python(WRITE, { folder, sets: SETS, template, tokenizer: `${SAMPLE}/tokenizer` })
  })
  const textsOf = (rows) => collect(tokenize(rows, { tokenizer, format: chatTemplate({ template }) }))

  test.for(['twoTools.parquet', 'twoTools.json.parquet', 'meant.json.parquet'])(
    '%s renders as it does after load_dataset',
    async (name) => {
      expect((await textsOf(conversations(`${folder}/${name}`))).map(({ text }) => text)).toEqual(expected[name])
    },
  )

  test.for(['twoTools.parquet', 'twoTools.saved', 'twoTools.jsonl'])(
    '%s is stray-null in both rows',
    async (name, { task }) => {
      const on = conversations(`${folder}/${name}`)
      await expect(on).toBeWellFormedConversations()
      await expect(tokenizer).not.toHaveSoundChatTemplate({ on, template })
      expect(codesOf(task)).toEqual({ 'stray-null': 2 })
      expect(lastReport(task).findings[0].cases[0].evidence.trained).toContain(String.raw`\"island\": null`)
    },
  )

  test.for([
    'oneTool.parquet',
    'nullable.parquet',
    'twoTools.json.parquet',
    'twoTools.json.saved',
    'meant.json.parquet',
    'meant.json.saved',
    'mended.parquet',
  ])('%s is sound', async (name) => {
    await expect(tokenizer).toHaveSoundChatTemplate({ on: conversations(`${folder}/${name}`), template, strict: true })
  })

  test('a null that turns a text part into a picture is found, and one that no template reads is not', async ({
    task,
  }) => {
    const on = conversations(`${folder}/parts.parquet`)
    await expect(tokenizer).not.toHaveSoundChatTemplate({ on, template: `${DATA}/templates/trl/qwen2_5_vl.jinja` })
    expect(codesOf(task)).toEqual({ 'stray-null': 2 })
    const byType = '{% for m in messages %}{% for p in m.content %}{{ p[p.type] }}{% endfor %}<|im_end|>{% endfor %}'
    await expect(tokenizer).toHaveSoundChatTemplate({ on, template: byType, strict: true })
  })

  test('a side of a pair keeps them too', async () => {
    const [{ chosen }] = (await textsOf(preferencePairs(`${folder}/pairs.parquet`))) as never
    expect(chosen.text).toContain('"island": null')
  })
})

test('in rows that were typed, a null is stray only under a key that its tool lacks, or in place of all arguments', async () => {
  const template =
    '{% for m in messages %}{{ m.content }}{{ m.tool_calls | default([]) | tojson }}<|im_end|>{% endfor %}{{ tools | tojson }}'
  const check = async (row) =>
    expect(await load()).toHaveSoundChatTemplate({ on: [row], template, allow: ['template-not-prefix-preserving'] })
  await check(calling(TIDE, { port: null }))
  await check(calling(tool('tide', { port: { type: 'string', default: null } }), { port: 'Oban' }))
  for (const values of [{ port: 'Oban', island: null }, null])
    expect(await failure(check(calling(TIDE, values)))).toContain('error stray-null')
})
