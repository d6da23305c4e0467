/** `user` is written as in Docker: a name or a number, with or without a group. */
export function isRoot(user: string): boolean {
  return /^(root|0)(:(root|0))?$/.test(user);
}
