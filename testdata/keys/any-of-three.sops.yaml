password: ENC[AES256_GCM,data:qW2bw+pIYfSmmg==,iv:eLIsGWWyeR3kEoaz8iqBJuowSM9As1fD0Cejt5uZukU=,tag:iWuDtgc2yo8MpndX8gEJHA==,type:str]
sops:
    age:
        - enc: |
            -----BEGIN AGE ENCRYPTED FILE-----
            YWdlLWVuY3J5cHRpb24ub3JnL3YxCi0+IFgyNTUxOSBsVEk0N0RGemV4QWhzMFAz
            cXVUOXg0elR4My9icnpObm84K3l2R1dJYlFVCjNuM0tETzYyWnpsUmhKZU9ocFFF
            cWZkRXh4VUlka1ovMWp3VzZXVERHSTgKLS0tIGlNNE1aa3IzZDNFM3hFVVkwcXFY
            SVlDaEJNZGpXaFVENFh1Qit5bVQzRnMKmbcN7iqBF87tf7CrnTlTbxX8Q2vZuzW9
            SWKxdHmhRP7HIhlrlf0bM6866Hn6Yn9Esr23EkdJarose+Q7JMtUww==
            -----END AGE ENCRYPTED FILE-----
          recipient: age1ergcsdn7h862q7zn9vds2t888ne4tttyq39gsm8rk5cl6z0rrdlsdjaufs
        - enc: |
            -----BEGIN AGE ENCRYPTED FILE-----
            YWdlLWVuY3J5cHRpb24ub3JnL3YxCi0+IHNzaC1lZDI1NTE5IEhUMVVXdyBvMEUw
            V09SeThxZm1hTkhrR1E4Qjlya0dHR1loQjg3TW9TL25aNTY5UFFzClJPZnlyT1VN
            TjJKa2FTbFkzTFIvL1oxanlCY3NLdmZrVDNsZlEzNmR2czAKLS0tIG81aWxsUlds
            OWJaOVNBMmxJTkNidjk1ZWoyT2duenUzUG05bjlpUkRRdnMK8Byl3xeBnPeOP8QW
            7HZvAEoQkMnpmMpINMv7d7JvQLnOeGCyaQvkQxogzgRv2Na5Bi4rJYsptKL6dg2s
            O+Wlbw==
            -----END AGE ENCRYPTED FILE-----
          recipient: ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIIjuUS/IjL8CJLF0V7DDMu4xHvkV1IxxmbAS6kaBK0MW
    lastmodified: "2027-01-03T03:49:45Z"
    mac: ENC[AES256_GCM,data:xQ213CqF1IBK4ouhI4/uAARQkafSfwfc6rSN6GwT2Lqnf3VAFRBldelKFyY1Tk+d9ppQUfssawdUiqHinmIUhNb0YEEEsbPhRIklFix7xhhUcManl709fO2yDufo5lBjoT68TjWhAgnoDt4hN6ffchSQqioKy8gYTwZPaqXlcAA=,iv:5WliMq6cvuJ98ibnV5tzd8qI0rZwGc2mXs4m/Y7emKI=,tag:vtGoQmZ3HAjEkX9N5yDz0A==,type:str]
    pgp:
        - created_at: "2027-01-03T03:49:45Z"
          enc: |-
            -----BEGIN PGP MESSAGE-----

            hF4DrEFH551kJyISAQdA11j/q1i9fBec1YJq7DyCwJzEeJUBRd45xfpJyVo9gSow
            NqkLI/MCIlw2cNMVTa9eX7x4VTQHe1J28NNQnRvgGb01lEppUaS9FN/K6a9Pimfs
            1GYBCQIQPZ4UAiE610EtdTDt2+9uDTfHTwBCqr0Wbf1q9z4U9viO7vOQaCH/WQt2
            D5rjrZ3yhjV7BanRHgC8cEj/pkWyBo+Squ/Nz+5zJ8Ntp5TVAnvPABx+bDO4KjdO
            rwqb+5ea/2s=
            =IP5w
            -----END PGP MESSAGE-----
          fp: 612984264B206B0CA76EA2BF72748AFD30A5FA1C
    unencrypted_suffix: _unencrypted
    version: 3.13.1
