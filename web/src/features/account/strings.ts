import { catalogue } from "@/lib/i18n";

export const t = catalogue(
  {
    signIn: "Sign in to Muster",
    howTo: "Run this on the computer where Muster is set up. It opens a link that signs you in, once.",
    elsewhere: "To sign in on another device, add --no-open and open the printed link there.",
    signOut: "Sign out",
  },
  {
    signIn: "登录 Muster",
    howTo: "在已设置 Muster 的电脑上运行以下命令，它会打开一个一次性的登录链接。",
    elsewhere: "如需在其他设备上登录，请加上 --no-open，然后在该设备上打开输出的链接。",
    signOut: "退出登录",
  },
);
