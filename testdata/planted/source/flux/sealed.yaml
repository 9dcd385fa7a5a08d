apiVersion: v1
kind: ConfigMap
metadata:
    name: sealed
data:
    word: ENC[AES256_GCM,data:gG5lgtPpg0J61cnbhzRq2GhQAEjIywjL,iv:SIyQ4GLbifAQR52YiLb4NxD20yfqr2G3WQL6I/ENdMI=,tag:ag/m2SGnJ5vnHCUJmRRhrw==,type:str]
sops:
    age:
        - enc: |
            -----BEGIN AGE ENCRYPTED FILE-----
            YWdlLWVuY3J5cHRpb24ub3JnL3YxCi0+IFgyNTUxOSA1cE41bUUyR3RHVWRSY3lF
            NHVKWkpobEVpUDJoaXRzVEhYR2FXUkx3KzIwCmxCcUtheTFrTUpTaXZNdmdPa0Js
            SnZJcmYvaWxQbVU4akVpeTloU2ovQ3MKLS0tIGpLYVBKS2QraDJudldvWnBRazdn
            WDFXS1NNc0VvZUJMbkx2aUZ1MVpzM0UKFy781ZlI1c/guV6nFOaaP7L7Uls3CxIQ
            K4/J+5ImzJn8Av8lqUNiWZDHoE4jWGFdGoaJIogN5K0vNQMXVaCfSQ==
            -----END AGE ENCRYPTED FILE-----
          recipient: age1ergcsdn7h862q7zn9vds2t888ne4tttyq39gsm8rk5cl6z0rrdlsdjaufs
    encrypted_regex: ^data$
    lastmodified: "2026-12-26T09:14:17Z"
    mac: ENC[AES256_GCM,data:4V/IcHmCoZtnTYxTiyPE/IynJCEwUfEK4DMzJzBQQ3LhuxejvgzbQWRTErBF+f0Kk55s0b083LN2dcV8JNh/PLLZ++6Y/y0hm0GFWyGgTevl97C1OaAfHI0qrSHJOgopytxqnvQbLDlZbiDeNcqJm72tg45ghfTibVIe+FTD6ZU=,iv:5F8VfgM+uLjY7EE3E+4TaH0ETc0oF/tzH8/V44hEYAY=,tag:w1yIWSmTuzGzTDuqHlsweA==,type:str]
    version: 3.13.1
