import { UsageError } from '../../core/errors.js'
import { EXECUTOR_RULES, type ExecutorOptions } from '../../core/executor.js'
import { Faults } from '../../core/faults.js'
import { figure, plural } from '../../core/numbers.js'
import { is, wholeFrom } from '../../core/options.js'
import { errorsFirst, type Advice, type Finding } from '../../core/report.js'
import { isRecord } from '../../core/values.js'
import { readSettings } from '../../tokenizers/files/config.js'
import type { ModelFolder } from '../../tokenizers/files/folder.js'
import { mergesOf, type Definition } from '../../tokenizers/files/tokenizer-json.js'
import { speller } from '../../tokenizers/spelling.js'
import { asTokenizer, partsOf, sourceOf } from '../../tokenizers/tokenizer.js'
import type { Check } from '../check.js'
import { findingIf } from '../common/findings.js'
import { uncoveredBytes } from './bytes.js'
import { beyondEmbedding, duplicateIds } from './ids.js'
import { findMemorised } from './memorised.js'
import { findStaleFiles } from './older-files.js'
import { findUnreachable } from './reachability.js'
import { padIsEos, specialTokenFindings, userDefinedIds } from './special-tokens.js'
import { findMisstatedIds } from './stated-ids.js'
import { findUnderTrained, trainingTextOf, type CorpusOptions } from './under-trained.js'

export interface VocabularyOptions extends CorpusOptions, ExecutorOptions {
  /** The number of rows in the model's embedding. By default `vocab_size` of a `config.json` beside the tokenizer. */
  embeddingSize?: number
}

export const toHaveSoundVocabulary: Check<[], VocabularyOptions> = {
  name: 'toHaveSoundVocabulary',
  subject: 'tokenizer',
  options: { embeddingSize: wholeFrom(1), on: is.checkedLater, minCount: wholeFrom(1), ...EXECUTOR_RULES },
  async plan({ name, subject, options, context }) {
    const tokenizer = asTokenizer(name, subject)
    const trainingText = trainingTextOf(name, options)
    const { files, engine } = partsOf(tokenizer)
    const { vocabulary } = engine
    const { definition, folder, hidesSpecial } = sourceOf(partsOf(tokenizer))
    if (!definition || !vocabulary)
      throw new UsageError("toHaveSoundVocabulary reads the tokenizer's files. Load it from them, not from an object.")
    const spell = speller(definition)
    const tokens = [...vocabulary.tokens].map(([id, token]) => ({
      id,
      token,
      ...(vocabulary.specialIds.has(id) ? { text: token, bytes: Buffer.from(token) } : spell(token)),
    }))
    const partial = tokens.filter(({ text, bytes }) => text === undefined && bytes.length > 1).length
    const unreachable = await findUnreachable(
      tokenizer,
      hidesSpecial ? tokens.filter(({ id }) => !vocabulary.specialIds.has(id)) : tokens,
      context.signal,
    )
    const disagreements = new Faults()
    await findMisstatedIds(tokenizer, vocabulary, disagreements)
    if (files) await findStaleFiles(files, vocabulary, disagreements)
    const rows = options.embeddingSize ?? (folder && (await configuredEmbedding(folder)))
    const memorised = findMemorised(tokens)
    const usage =
      trainingText &&
      (await findUnderTrained(
        tokenizer,
        { vocabulary, tokens, merges: mergesOf(definition), reservedIds: files && userDefinedIds(files) },
        trainingText,
        context,
      ))

    return {
      checked: tokens.length,
      read: `${plural(tokens.length, 'token')} from ${files?.file.name ?? tokenizer.name}${usage ? `, and ${usage.read}` : ''}`,
      expected: `distinct ids${rows === undefined ? '' : ` within ${figure(rows)} embedding rows`}, whole special tokens, no byte left out, ${usage ? `${usage.expected}, ` : ''}and files that agree`,
      measured: `ids up to ${figure(vocabulary.size - 1)}; ${figure(unreachable.ids.length)} unreachable, and ${figure(partial)} that hold part of a character${usage ? `; ${usage.measured}` : ''}`,
      metrics: {
        tokens: tokens.length,
        vocabularySize: vocabulary.size,
        embeddingSize: rows ?? null,
        unreachableTokens: unreachable.ids.length,
        unreachableIds: unreachable.ids,
        partialUtf8Tokens: partial,
        memorisedIds: memorised.ids,
        ...usage?.metrics,
      },
      tables: usage?.tables ?? [],
      notes: [
        ...(rows === undefined
          ? ['No embeddingSize was given and no config.json states one, so the ids were not compared with a model.']
          : []),
        ...(usage?.notes ?? []),
      ],
      findings: errorsFirst([
        ...(rows === undefined ? [] : beyondEmbedding(vocabulary, rows)),
        ...duplicateIds(definition),
        ...(files ? await specialTokenFindings(tokenizer, files) : []),
        ...padIsEos(tokenizer),
        ...disagreements.findings(),
        ...uncoveredBytes(definition, vocabulary),
        ...(usage?.findings ?? []),
        ...unreachable.findings,
        ...memorised.findings,
        ...bakedIn(definition),
      ]),
    }
  },
}

async function configuredEmbedding(folder: ModelFolder): Promise<number | undefined> {
  const model = await readSettings(folder, 'config.json')
  const sizes = [model.text_config, model.decoder, model.generator, model.text_encoder, model].map(
    (part) => isRecord(part) && part.vocab_size,
  )
  return sizes.find((size) => typeof size === 'number')
}

function bakedIn({ truncation, padding }: Definition): Finding[] {
  const advice = (what: string): Advice => ({
    cause: `transformers resets it on each call, but programs that use the Rust engine directly obey it.`,
    fix: `Set "${what}": null in tokenizer.json.`,
  })
  const summary = `the file cuts every text to ${truncation?.max_length} tokens`
  return [
    ...findingIf(Boolean(truncation), 'baked-in-truncation', { summary, ...advice('truncation') }),
    ...findingIf(Boolean(padding), 'baked-in-padding', { summary: 'the file pads every text', ...advice('padding') }),
  ]
}
