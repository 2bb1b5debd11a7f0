import { gzipSync } from 'node:zlib'
import { shards } from 'vitest-llm-data'
import { bytesOf, datatrove, dolmaRows, llmC, megatron, npy } from '../test/support/shards.ts'
import { plant, quiet } from './harness.ts'
import { someTokens } from './real-batches.ts'
import { below, rotate, write } from './real-text.ts'

/** Each writes the files of one shard, the file of ids first. */
const INDEXED = [
  { files: megatron },
  { files: (name, documents) => megatron(name, documents, { dtype: 'int32', code: 4 }) },
  { files: datatrove },
  {
    dtype: 'uint16',
    files: (name, documents) => ({
      [`${name}.npy`]: bytesOf(documents.flat()),
      [`${name}.csv.gz`]: gzipSync(dolmaRows(documents)),
    }),
  },
]
const LLM_C = { files: (name, documents) => ({ [`${name}.bin`]: llmC(documents.flat()) }) }
const NPY = { files: (name, documents) => ({ [`${name}.npy`]: npy(documents.flat()) }) }
const RAW = { dtype: 'uint16', files: (name, documents) => ({ [`${name}.bin`]: bytesOf(documents.flat()) }) }
const ALL = [...INDEXED, LLM_C, NPY, RAW]

/** Two shards. `spoil` changes the documents of the second, and `damage` its bytes. */
function plantInShard(code, label, layouts, { spoil, damage }: Record<string, Function>) {
  plant(code, label, async (dice) => {
    const [{ tokenizer, documents }, layout] = [await someTokens(dice), rotate(dice, layouts)]
    const [sound, row] = [documents.splice(0, 40), 1 + below(dice, 38)]
    const position = spoil?.(documents[row], dice, tokenizer)
    const files = layout.files('b', documents)
    const [name] = Object.keys(files)
    if (damage) files[name] = damage(files[name], dice)
    const folder = write({ ...layout.files('a', sound), ...files })
    const offset = documents.slice(0, row).flat().length
    const inRow = INDEXED.includes(layout) ? { row, position } : { position: offset + (position ?? 0) }
    return {
      check: () => dice.expect(shards(folder, { dtype: layout.dtype })).toHaveSoundShards({ tokenizer }),
      at: { file: `${folder}/${name}`, ...(spoil && inRow) },
    }
  })
}

plantInShard('shard-index-mismatch', 'a shard that is cut off, or too long', [...INDEXED, LLM_C, NPY], {
  damage: (bytes, dice) => {
    const count = 4 * (1 + below(dice, 50))
    return dice.pick([bytes.subarray(0, -count), Buffer.concat([bytes, bytes.subarray(-count)])])
  },
})

plantInShard('document-end-missing', 'one document without its EOS', INDEXED, { spoil: (ids) => void ids.pop() })

plantInShard('empty-document', 'one document that is only EOS', ALL, {
  spoil: (ids) => void ids.splice(0, ids.length - 1),
})

plantInShard('id-out-of-range', 'one id past the vocabulary, in a shard', ALL, {
  spoil: (ids, dice, { vocabularySize }) => {
    const position = below(dice, ids.length - 1)
    ids[position] = vocabularySize + dice.pick([0, 1000])
    return position
  },
})

async function written(dice, layouts, change = (ids) => ids) {
  const [{ tokenizer, documents, eos }, { files, dtype }] = [await someTokens(dice), rotate(dice, layouts)]
  return { tokenizer, documents, eos, data: shards(write(files('a', documents.map(change))), { dtype }) }
}

plant('document-end-missing', 'shards with no EOS at all', async (dice) => {
  const { data, tokenizer } = await written(dice, ALL, (ids) => ids.slice(0, -1))
  return { check: () => dice.expect(data).toHaveSoundShards({ tokenizer }) }
})

plant('dtype-too-narrow', '16-bit shards for a larger vocabulary', async (dice) => {
  const { data, eos } = await written(dice, ALL.toSpliced(1, 1))
  const vocabularySize = dice.pick([65_537, 151_936])
  return { check: () => dice.expect(data).toHaveSoundShards({ vocabularySize, eosId: eos }), mentions: 'uint16' }
})

quiet('sound shards in seven layouts', async (dice) => {
  const { data, tokenizer, documents, eos } = await written(dice, ALL)
  await dice.expect(data).toHaveSoundShards({ tokenizer, documents: 80, tokens: documents.flat().length })
  await dice.expect(data).toHaveSoundShards({ vocabularySize: 65_536, eosId: eos })
})

quiet('a delimiter before each document', async (dice) => {
  const { data, tokenizer } = await written(dice, ALL, (ids) => [ids.at(-1), ...ids.slice(0, -1)])
  await dice.expect(data).toHaveSoundShards({ tokenizer, documents: 80 })
})

plant('mixed-tokenizers', "one of datatrove's shards is from another tokenizer", async (dice) => {
  const { tokenizer, documents } = await someTokens(dice)
  const odd = 1 + below(dice, 3)
  const files = [0, 1, 2, 3].map((i) => {
    const own = documents.slice(i * 10, i * 10 + 10)
    const metadata = `${i === odd ? 'org/other' : 'org/model'}|2\n${own.flat().length}\n1 kT`
    return { ...datatrove(String(i), own), [`${i}.ds.metadata`]: metadata }
  })
  const folder = write(Object.assign({}, ...files))
  return {
    check: () => dice.expect(shards(folder)).toHaveSoundShards({ tokenizer }),
    at: { file: `${folder}/${odd}.ds` },
  }
})
