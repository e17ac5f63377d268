from django.urls import path

from lab.accounts.views import account, entering

app_name = "accounts"
urlpatterns = [
    path("", account.account, name="account"),
    path("sign-up/", entering.sign_up, name="sign-up"),
    path("sign-in/", entering.sign_in, name="sign-in"),
    path("sign-out/", entering.sign_out, name="sign-out"),
    path("reset/<int:number>/<slug:token>/", entering.reset, name="reset"),
    path("check/", entering.check, name="check"),
    path("password/", account.password, name="password"),
    path("export/", account.export, name="export"),
    path("delete/", account.delete, name="delete"),
]
