// A small group that the whole would hide.
import { corpus, dataset } from 'vitest-llm-data'
import { plant, quiet } from './harness.ts'
import { documentsOf, ENGLISH, fileOf, KOREAN, rotate, sample } from './real-text.ts'
import { whole } from './real-tokenizers.ts'

const EACH = { groupBy: 'language', eachGroup: true } as const
const FIRST_KOREAN = 101

/** 100 English documents, and then 4 Korean ones. */
function mostlyEnglish(dice, spoil = (text, _i, _all) => text) {
  const en = sample(dice, documentsOf(dice.pick(ENGLISH)), FIRST_KOREAN - 1)
  const ko = sample(dice, documentsOf(dice.pick(KOREAN)), 4).map(spoil)
  return fileOf([...en.map((text) => ({ text, language: 'en' })), ...ko.map((text) => ({ text, language: 'ko' }))])
}

plant('fertility', 'Korean under an English vocabulary', async (dice) => {
  const [tokenizer, text] = [await whole(rotate(dice, ['gpt2', 'smollm2', 'gpt-neox'])), corpus(mostlyEnglish(dice))]
  return { check: () => dice.expect(tokenizer).toHaveFertilityBelow(3, text, EACH), mentions: /1 of 2 groups.*"ko"/ }
})

plant('mojibake', 'all of a small group', (dice) => {
  const file = mostlyEnglish(dice, (text) => Buffer.from(`${text} “é”`).toString('latin1'))
  const check = () => dice.expect(dataset(file)).toHaveCleanText(EACH)
  return { check, at: { file, line: FIRST_KOREAN }, overCeiling: true }
})

plant('duplicate', 'more of a small group than is tolerated', (dice) => {
  const file = mostlyEnglish(dice, (_text, i, all) => all[i % 2])
  const check = () => dice.expect(dataset(file)).toHaveNoDuplicates({ ...EACH, tolerate: { duplicate: 0.05 } })
  return { check, at: { file, line: FIRST_KOREAN + 2 } }
})

quiet('two languages, each within the limits', async (dice) => {
  const file = mostlyEnglish(dice)
  await dice.expect(await whole('polyglot-ko')).toHaveFertilityBelow(5, corpus(file), EACH)
  await dice.expect(dataset(file)).toHaveCleanText(EACH)
  await dice.expect(dataset(file)).toHaveNoDuplicates({ ...EACH, tolerate: { duplicate: 0.05 } })
})
