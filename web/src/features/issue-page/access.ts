import { useMe } from "@/features/account/queries";
import { useMembers } from "@/features/workspace/queries";

/** A comment or a file can be removed by its author, and by admins. */
export function useMayRemove(author?: string | null): boolean {
  const me = useMe().id;
  const role = useMembers().find(({ user_id }) => user_id === me)?.role;
  return author === me || role === "admin" || role === "owner";
}
