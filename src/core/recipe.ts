import type { RunContext } from './context.js'

/** How to make a feed, a format, a check or a piece of work again elsewhere. `run/parts/steps.ts` has the steps. */
export interface Recipe {
  step: string
  /** Plain data, tokenizers, and whatever else has a recipe. */
  args: unknown[]
  /** About how long this step takes, where that is more than reading does. */
  secondsPerMb?: number
  /** What the step does once for a whole source, and so leaves out in a part. */
  once?: (context: RunContext) => void
}

/** A step that replaces the feed's `read`, and knows nothing of recipes, makes this void. */
export type FeedRecipe = Recipe & { read: unknown }

interface WithRecipe {
  read: unknown
  /** A string says why there can be none. */
  recipe?: FeedRecipe | string
}

export function recipeOf({ read, recipe }: WithRecipe): Recipe | string | undefined {
  return typeof recipe === 'string' || recipe?.read === read ? recipe : undefined
}

export function withRecipe<F extends WithRecipe>(recipe: Recipe, feed: F): F {
  return { ...feed, recipe: { ...recipe, read: feed.read } }
}

/** The feed `to`, which gives the same items as `from`. */
export function keepRecipe<F extends WithRecipe>(from: WithRecipe, to: F): F {
  const recipe = recipeOf(from)
  return typeof recipe === 'object' ? withRecipe(recipe, to) : { ...to, recipe }
}
