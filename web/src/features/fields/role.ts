import { useMe } from "@/features/account/queries";
import { useMembers } from "@/features/workspace/queries";

export function useIsAdmin(): boolean {
  const me = useMe();
  return useMembers().some(({ user_id, role }) => user_id === me.id && role !== "member");
}
