// Preference data of either kind: pairs, or single answers with a label.
import { transform, type Feed } from '../core/feed.js'
import { withRecipe } from '../core/recipe.js'
import { isPlainPair } from './pair-sides.js'
import { preferenceReader, type Preference } from './pairs.js'
import { isPlainAnswer, type LabelledAnswer } from './unpaired.js'

/** Rows as preferences. Those that are read already stay as they are. */
export function preferencesOf(feed: Feed<unknown>): Feed<Preference> {
  const read: Feed<Preference>['read'] = (context) =>
    transform(feed.read({ ...context, columns: undefined }), preferenceReader({}, context))
  return withRecipe({ step: 'preferencesOf', args: [feed] }, { ...feed, read })
}

export function isLabelled(preference: Preference): preference is LabelledAnswer {
  return !('chosen' in preference)
}

export function isPlain(preference: Preference): boolean {
  return isLabelled(preference) ? isPlainAnswer(preference) : isPlainPair(preference)
}
