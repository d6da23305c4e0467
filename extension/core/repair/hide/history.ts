// The commands that cut later commits from a repository of the image.
import { shWord } from "../image-recipe";
import type { Targets } from "./targets";

/** For a RUN. The working tree, the index and the history of HEAD stay as they are. */
export function cutCommits({ path, wholly }: Targets["repositories"][number]): string[] {
  const cut = wholly ? "--no-merged HEAD" : "--no-merged HEAD --contains HEAD";
  return [
    // Named outright, so that git does not refuse a repository of another user.
    `export GIT_DIR=${shWord(path)}`,
    `owner=$(stat -c %u:%g "$GIT_DIR")`,
    `git for-each-ref --format='delete %(refname)' ${cut} | git update-ref --no-deref --stdin`,
    "git update-ref -d refs/stash",
    `rm -f "$GIT_DIR"/ORIG_HEAD "$GIT_DIR"/FETCH_HEAD "$GIT_DIR"/objects/pack/*.keep`,
    "git reflog expire --expire=now --expire-unreachable=now --all",
    "git gc --quiet --prune=now",
    `chown -R "$owner" "$GIT_DIR"`,
  ];
}
