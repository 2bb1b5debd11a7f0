import { resolve } from 'node:path'
import { beforeAll, describe, expect, test } from 'vitest'
import { chatTemplate, conversations, loadTokenizer, promptCompletion, pythonLoader, tokenize } from 'vitest-llm-data'
import { preferenceSuite } from '../../dist/src/suites/preference.js'
import { codesOf, collect, errorCodesOf, fileWith, has, lastReport, PYTHON } from '../support/index.ts'
import { checksOf } from '../support/run-suite.ts'
import { trainerSetups } from '../support/trainer-setups.ts'

const ready = has.slow
const setups = ready ? trainerSetups(Number(process.env.TRAINER_ROWS ?? 12)) : {}
const named = (pattern) => Object.keys(setups).filter((name) => pattern.test(name))
const unlabelled = ({ data, dims: [rows, width] }) =>
  Array.from({ length: rows }, (_, row) => data.slice(row * width + 1, (row + 1) * width)).filter((labels) =>
    labels.every((label) => label < 0),
  )

describe.skipIf(!ready)('real trainers', () => {
  let all
  const tokenizers = new Map()
  beforeAll(async () => {
    const args = { plan: resolve(fileWith('plan.json', setups)) }
    const env = { HF_HUB_OFFLINE: '1' }
    all = await collect(pythonLoader('test/python/trainers.py:batches', { python: resolve(PYTHON), args, env }))
  })

  async function open(name) {
    const { tokenizer: folder, pad, template, rows, loader, options = {} } = setups[name]
    if (!tokenizers.has(folder + pad)) tokenizers.set(folder + pad, await loadTokenizer(folder, { pad }))
    const tokenizer = tokenizers.get(folder + pad)
    const trainOn =
      rows[0].completion || loader === 'dpo' ? 'completion' : options.assistant_only_loss ? 'assistant' : 'all'
    const maxLength = options.max_length ?? Infinity
    const format = template ? chatTemplate({ template, trainOn, maxLength }) : promptCompletion({ maxLength })
    const data = template && loader === 'sft' ? conversations(rows) : rows
    // TRL drops the rows of which the limit leaves nothing to train on.
    const ours = tokenize(data, { tokenizer, format }).filter((each) =>
      ('chosen' in each ? (each.chosen as typeof each) : each).lossMask.includes(1),
    )
    return { batches: all.filter(({ setup }) => setup === name), tokenizer, template, trainOn, ours } as const
  }

  /** The trainer's own rows that are as long as its limit, and end in a trained token that is no stop token. */
  function cutByLimit(name, { special }) {
    const limit = setups[name].options?.max_length
    const rows = all
      .filter(({ setup }) => setup === name)
      .flatMap(({ input_ids, attention_mask, position_ids, labels, completion_mask }) => {
        const width = input_ids.dims[1]
        const ends = [...input_ids.data.keys()].filter((i) => Number(position_ids?.data[i] ?? i % width) === limit - 1)
        return ends.filter(
          (i) =>
            Number(attention_mask?.data[i] ?? 1) &&
            (labels ? labels.data[i] >= 0 : completion_mask.data[i]) &&
            ![i, i - 1].some((at) => Number(input_ids.data[at]) === special.eos),
        )
      })
    return rows.length
  }

  test.for(named(/^(SFT|DPO|flattening|own pad)/))('%s raises no false alarm', async (name, { task }) => {
    const { batches, tokenizer, template, trainOn } = await open(name)
    const options = { tokenizer, strict: true }
    await expect(batches).toHaveBatchShape({ dtype: 'int64', strict: true })
    await expect(batches).toHaveTokenIdsInRange(options)
    await expect(batches).toHavePackingEfficiencyAbove(/packed|free|flattening/.test(name) ? 0.75 : 0.3, options)
    await expect(batches).toHaveEosRatioWithin([0.0005, 0.05], options)
    await expect(batches).toHaveNoRepeatedSequences(options)
    await expect(batches).toHaveSoundLossMask({
      ...options,
      template: template ?? null,
      trainOn,
      warn: ['no-trained-tokens', 'truncated-ending'],
      strict: false,
    })
    // Splitting a long prompt does leave rows without a label.
    const empty = /split|wrapped/.test(name) ? batches.flatMap(({ labels }) => unlabelled(labels)).length : 0
    const cut = /split|wrapped|text, packed/.test(name) ? 0 : cutByLimit(name, tokenizer)
    expect(codesOf(task)).toEqual({
      ...(empty > 0 && { 'no-trained-tokens': empty }),
      ...(cut > 0 && { 'truncated-ending': cut }),
    })
    if (template) expect(lastReport(task).metrics.rowsWithoutTurns).toBeLessThan(lastReport(task).metrics.rows)
    if (name.startsWith('DPO')) await expect(batches).toBeValidPreferencePairs({ tokenizer })
    else await expect(batches).toHaveShiftConsistency(options)
    if (batches[0].position_ids || !template) await expect(batches).toKeepDocumentsApart(options)
  })

  test.for(named(/^(SFT|DPO)(?!.*(packed|wrapped))/))('%s equals our examples', async (name) => {
    const { batches, ours } = await open(name)
    await expect(batches).toMatchExamples(ours)
  })

  test.for(['SFT, packed', 'SFT, completions, packed'])('%s holds our examples, in its own order', async (name) => {
    const { batches, ours, tokenizer } = await open(name)
    const stream = batches.map(({ input_ids }) => input_ids.data.join()).join()
    const place = ({ ids }) => stream.indexOf(ids.join())
    const examples = await collect(ours)
    await expect(batches).toMatchExamples(
      examples.sort((a, b) => place(a) - place(b)),
      { tokenizer },
    )
  })

  /** The checks of the preset that fail, or have a finding about the data. */
  async function preset(name, change = (row, _i) => row) {
    const { batches, tokenizer, template } = await open(name)
    const format = template && chatTemplate({ template })
    const data = setups[name].rows.map(change)
    const checks = await checksOf(preferenceSuite({ data, tokenizer, format, loader: batches, print: false }))
    return checks.filter((check) => !/ (passed|skipped)( tokenizer-class-differs)*$/.test(check))
  }

  test.for(named(/^(KTO|reward), (?!limited)|^DPO, (chat|text)$/))('%s matches its rows', async (name) => {
    expect(await preset(name)).toEqual([])
  })

  test.for(named(/^(KTO|reward), (chat|text|of pairs)/))('%s, against rows with another verdict', async (name) => {
    const turned = (row) =>
      'label' in row ? { ...row, label: !row.label } : { ...row, chosen: row.rejected, rejected: row.chosen }
    expect(await preset(name, (row, i) => (i === 5 ? turned(row) : row))).toEqual(['source failed row-changed'])
  })

  test.for(named(/limited/))('%s loses long rows', async (name) => {
    expect(await preset(name)).toContainEqual(expect.stringMatching(/^source failed .*row-missing/))
  })

  test.for(named(/^twice/))('the prompt comes %s', async (name, { task }) => {
    const { batches, tokenizer } = await open(name)
    for (const subject of [setups[name].rows, batches]) {
      await expect(subject).not.toBeValidPreferencePairs({ tokenizer })
      expect(codesOf(task)).toEqual({ 'prompt-duplicated': setups[name].rows.length })
    }
  })

  test('padding is not counted, however it is marked', async ({ task }) => {
    const counts: number[] = []
    for (const name of ['SFT, assistant only', ...named(/padding-free|split$|wrapped/)]) {
      const { batches, tokenizer } = await open(name)
      await expect(batches).toHavePackingEfficiencyAbove(0, { tokenizer })
      counts.push(lastReport(task).metrics.realTokens)
    }
    const attended = (await open('SFT, assistant only')).batches.flatMap(({ attention_mask }) => [
      ...attention_mask.data,
    ])
    expect(counts).toEqual(Array(5).fill(attended.filter(Boolean).length))
  })

  test('by default SFT trains on the prompt, and wrapped packing joins documents', async ({ task }) => {
    const { batches, tokenizer, template } = await open('SFT, padded')
    await expect(batches).not.toHaveSoundLossMask({ tokenizer, template })
    expect(Object.keys(codesOf(task))).toEqual(['prompt-in-loss'])
    await expect((await open('SFT, wrapped')).batches).not.toKeepDocumentsApart({ tokenizer })
    expect(Object.keys(codesOf(task))).toEqual(['packing-leak'])
  })

  test('DataCollatorForLanguageModeling hides every EOS where it is the pad token', async ({ task }) => {
    const { batches, tokenizer } = await open('pad is EOS')
    await expect(batches).not.toHaveSoundLossMask({ tokenizer, allow: ['turns-not-found'] })
    expect(codesOf(task)).toEqual({ 'stop-token-not-trained': setups['pad is EOS'].rows.length })
  })

  test('an IterableDataset that every worker reads whole', async ({ task }) => {
    await expect((await open('split by worker')).batches).toHaveNoRepeatedSequences()
    await expect((await open('not split by worker')).batches).not.toHaveNoRepeatedSequences()
    expect(errorCodesOf(task)).toEqual(['repeated-sequence'])
    expect(lastReport(task).findings).toMatchObject([{ summary: '24 repeats: every sequence comes exactly 2 times' }])
  })

  test('labels that are shifted before a model that shifts', async ({ task }) => {
    await expect((await open('split by worker')).batches).toHaveShiftConsistency()
    await expect((await open('shifted by the loader')).batches).not.toHaveShiftConsistency()
    expect(codesOf(task)).toEqual({ 'labels-shifted-twice': 24 })
  })
})
